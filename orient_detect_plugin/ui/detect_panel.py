"""The dock's upper half: what to search, Detect, and a run's progress."""

from collections.abc import Callable

from qgis.core import Qgis, QgsRasterLayer, QgsSettings, QgsVectorLayer
from qgis.gui import QgisInterface, QgsMapLayerComboBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import (
    QFormLayout,
    QProgressBar,
    QWidget,
)

from ..core.area import in_layer_crs
from ..core.detection_layer import layer_for
from ..core.detection_run import DetectionRun
from ..core.engine import Engine, Message
from ..core.errors import PluginError
from ..core.model_library import ModelLibrary
from ..core.request import search_request
from ..translation import tr
from .area_picker import AreaPicker
from .messages import tell
from .model_picker import ModelPicker
from .options_box import OptionsBox
from .plan_line import PlanLine
from .widgets import button, row

_MODEL = "orient_detect/model"
_TOLD_OF_TERMS = "orient_detect/told_of_web_terms"


class DetectPanel(QWidget):
    layer_chosen = pyqtSignal(QgsVectorLayer)
    running_changed = pyqtSignal(bool)

    def __init__(
        self,
        iface: QgisInterface,
        engine: Engine,
        library: ModelLibrary,
        shown_layer: Callable[[], QgsVectorLayer | None],
    ) -> None:
        super().__init__()
        self._iface, self._engine, self._shown_layer = iface, engine, shown_layer
        self.run: DetectionRun | None = None

        self.rasters = QgsMapLayerComboBox()
        self.rasters.setFilters(Qgis.LayerFilter.RasterLayer)
        if isinstance(iface.activeLayer(), QgsRasterLayer):
            self.rasters.setLayer(iface.activeLayer())
        self.area, self.models, self.options = (
            AreaPicker(iface),
            ModelPicker(iface, library),
            OptionsBox(),
        )
        self.models.choose(QgsSettings().value(_MODEL, ""))
        self.plan = PlanLine(engine, self._request)
        self.rasters.setToolTip(tr("Any raster layer, web layers included"))
        self.button = button(tr("Detect"), "mActionStart", tr("Search the area"), self._detect)
        self.cancel_button = button(
            tr("Cancel"), "mTaskCancel", tr("What was found is kept"), self._cancel
        )
        self.progress = QProgressBar()
        self._lay_out()

        choices = self.rasters.layerChanged, self.models.changed
        for signal in (*choices, self.area.changed, self.options.changed):
            signal.connect(self.show_state)
        self.show_state()

    def show_state(self) -> None:
        is_running = self.run is not None
        self.button.setVisible(not is_running)
        self.button.setEnabled(self.rasters.currentLayer() is not None)
        self.progress.setVisible(is_running)
        self.cancel_button.setVisible(is_running)
        if is_running:
            self.plan.stop()
        else:
            self.plan.refresh()

    def shut_down(self) -> None:
        if self.run:
            self.run.abort()
        self.area.changed.disconnect(self.show_state)
        self.rasters.layerChanged.disconnect(self.show_state)
        self.plan.stop()
        self.area.shut_down()

    def _lay_out(self) -> None:
        actions = row(self.button, self.progress, self.cancel_button)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(tr("Imagery"), self.rasters)
        form.addRow(tr("Area"), self.area)
        form.addRow(tr("Model"), self.models)
        for part in (self.options, self.plan, actions):
            form.addRow(part)

    def _request(self) -> Message:
        raster, view = self.rasters.currentLayer(), self._iface.mapCanvas().mapSettings()
        if raster is None:
            raise PluginError(tr("Add an aerial image to the project to start."))
        area, settings = self.area.geometry_on_map(), self.options.settings()
        area = in_layer_crs(area, raster, view) if area is not None and raster.isValid() else None
        return search_request(raster, view, area, self.models.model(), settings)

    def _detect(self) -> None:
        raster = self.rasters.currentLayer()
        try:
            request = self._request()
            layer = (
                None
                if self.options.new_layer.isChecked()
                else layer_for(raster, self._shown_layer())
            )
            self.run = DetectionRun(self._engine, raster, layer, self)
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Warning)
            return
        if request["imagery"]["layer"]["is_web"]:
            self._tell_of_terms_once()
        QgsSettings().setValue(_MODEL, self.models.model())
        self.run.layer_chosen.connect(self.layer_chosen)
        self.run.progressed.connect(self._on_progress)
        self.run.ended.connect(self._on_ended)
        self.progress.setRange(0, 0)
        self.cancel_button.setEnabled(True)
        self.show_state()
        self.running_changed.emit(True)
        self.run.start(request)

    def _tell_of_terms_once(self) -> None:
        if not QgsSettings().value(_TOLD_OF_TERMS, False, bool):
            QgsSettings().setValue(_TOLD_OF_TERMS, True)
            sentence = tr(
                "Some providers forbid bulk download or extraction; check this layer's terms."
            )
            tell(self._iface, sentence, Qgis.MessageLevel.Warning)

    def _cancel(self) -> None:
        if self.run:
            self.cancel_button.setEnabled(False)
            self.run.cancel()

    def _on_progress(self, share: float) -> None:
        self.progress.setRange(0, 100)
        self.progress.setValue(int(100 * share))

    def _on_ended(self, sentence: str, level: Qgis.MessageLevel) -> None:
        assert self.run
        self.run.deleteLater()
        self.run = None
        self.show_state()
        self.running_changed.emit(False)
        if sentence:
            tell(self._iface, sentence, level)

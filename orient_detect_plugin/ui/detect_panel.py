"""The dock's upper half: imagery, model, Detect, and a run's progress."""

from qgis.core import Qgis, QgsVectorLayer
from qgis.gui import QgisInterface, QgsMapLayerComboBox
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QWidget,
)

from ..core.detection_run import DetectionRun
from ..core.engine import Engine, Message
from ..core.errors import PluginError
from ..core.request import detection_request
from ..translation import tr
from .messages import tell
from .model_picker import ModelPicker


class DetectPanel(QWidget):
    layer_added = pyqtSignal(QgsVectorLayer)

    def __init__(self, iface: QgisInterface, engine: Engine) -> None:
        super().__init__()
        self._iface, self._engine = iface, engine
        self.run: DetectionRun | None = None

        self.rasters = QgsMapLayerComboBox()
        self.rasters.setFilters(Qgis.LayerFilter.RasterLayer)
        if (
            iface.activeLayer() is not None
            and self.rasters.findText(iface.activeLayer().name()) >= 0
        ):
            self.rasters.setLayer(iface.activeLayer())
        self.models = ModelPicker()
        self.note = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.button = QPushButton(
            tr("Detect"), toolTip=tr("Search the visible part of the imagery")
        )
        self.progress = QProgressBar()
        self.cancel_button = QPushButton(tr("Cancel"))
        self._lay_out()

        self.button.clicked.connect(self._detect)
        self.cancel_button.clicked.connect(self._cancel)
        self.rasters.layerChanged.connect(self._show_state)
        self.models.combo.currentIndexChanged.connect(self._show_state)
        engine.received.connect(self._on_message)
        self._show_state()

    def _lay_out(self) -> None:
        actions = QHBoxLayout()
        for widget in (self.button, self.progress, self.cancel_button):
            actions.addWidget(widget)
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(tr("&Imagery"), self.rasters)
        form.addRow(tr("Mo&del"), self.models)
        form.addRow(self.note)
        form.addRow(actions)

    def _show_state(self) -> None:
        is_running, has_raster = self.run is not None, self.rasters.currentLayer() is not None
        self.button.setVisible(not is_running)
        self.button.setEnabled(has_raster)
        self.progress.setVisible(is_running)
        self.cancel_button.setVisible(is_running)
        self.note.setText(
            self.models.terms()
            if has_raster
            else tr("Add an aerial image to the project to start.")
        )

    def _on_message(self, message: Message) -> None:
        if message["event"] == "ready":
            self.models.list_starters(message["models"])
            self._show_state()

    def _detect(self) -> None:
        raster, view = self.rasters.currentLayer(), self._iface.mapCanvas().mapSettings()
        try:
            request = detection_request(raster, view, self.models.model())
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Warning)
            return
        self.run = DetectionRun(self._engine, raster, self)
        self.run.layer_added.connect(self.layer_added)
        self.run.progressed.connect(self._on_progress)
        self.run.ended.connect(self._on_ended)
        self.progress.setRange(0, 0)
        self.cancel_button.setEnabled(True)
        self._show_state()
        self.run.start(request)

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
        self._show_state()
        if sentence:
            tell(self._iface, sentence, level)

"""The dock's lower half: the confidence slider, counts and export for one layer of boxes."""

from pathlib import Path

from qgis.core import Qgis, QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QDir, QLocale, Qt, pyqtBoundSignal
from qgis.PyQt.QtWidgets import (
    QFileDialog,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QPushButton,
    QSlider,
    QVBoxLayout,
)

from ..core.errors import PluginError
from ..core.export import ShapefileExport
from ..core.threshold import (
    DEFAULT_THRESHOLD,
    LOWEST_SCORE,
    holds_detections,
    set_threshold,
    threshold_of,
)
from ..translation import tr
from .count_table import CountTable
from .messages import tell


class ResultsPanel(QGroupBox):
    """Shows the newest run's layer, or the layer of boxes that was last selected."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("Results"))
        self._iface = iface
        self.layer: QgsVectorLayer | None = None
        self.export: ShapefileExport | None = None

        self.caption = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.slider = QSlider(Qt.Orientation.Horizontal, pageStep=5)
        self.slider.setRange(round(100 * LOWEST_SCORE), 100)
        self.slider.setToolTip(tr("Boxes that score less are not shown, counted or exported"))
        self._value = QLabel()
        self.table = CountTable()
        self.export_button = QPushButton(tr("Export to Shapefile…"))
        self._lay_out()

        self.slider.valueChanged.connect(self._on_slid)
        self.export_button.clicked.connect(self._choose_export)
        iface.currentLayerChanged.connect(self.show_layer)
        QgsProject.instance().layerWillBeRemoved[str].connect(self._on_layer_removed)
        self._show_state()
        self.show_layer(iface.activeLayer())

    def show_layer(self, layer: QgsMapLayer | None) -> None:
        if holds_detections(layer) and layer is not self.layer:
            self._set_layer(layer)

    def export_to(self, path: Path) -> None:
        try:
            self.export = ShapefileExport(self.layer, path, self)
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Critical)
            return
        self.export.ended.connect(self._on_exported)
        self.export.start()
        self._show_state()

    def shut_down(self) -> None:
        self._iface.currentLayerChanged.disconnect(self.show_layer)
        QgsProject.instance().layerWillBeRemoved[str].disconnect(self._on_layer_removed)
        self._set_layer(None)

    def _lay_out(self) -> None:
        label = QLabel(tr("Con&fidence"))
        label.setBuddy(self.slider)
        row = QHBoxLayout()
        for widget in (label, self.slider, self._value):
            row.addWidget(widget)
        layout = QVBoxLayout(self)
        layout.addWidget(self.caption)
        layout.addLayout(row)
        layout.addWidget(self.table)
        layout.addWidget(self.export_button)

    def _set_layer(self, layer: QgsVectorLayer | None) -> None:
        for signal, slot in self._connections():
            signal.disconnect(slot)
        self.layer = layer
        for signal, slot in self._connections():
            signal.connect(slot)
        self.table.set_layer(layer)
        self._show_state()

    def _connections(self) -> list[tuple[pyqtBoundSignal, object]]:
        layer = self.layer
        if layer is None:
            return []
        contents = (
            layer.dataChanged,
            layer.layerModified,
            layer.afterRollBack,
            layer.rendererChanged,
        )
        states = layer.nameChanged, layer.editingStarted, layer.editingStopped
        return [
            *((signal, self.table.recount) for signal in (*contents, layer.subsetStringChanged)),
            *((signal, self._show_state) for signal in (*states, layer.subsetStringChanged)),
        ]

    def _show_state(self) -> None:
        layer = self.layer
        if layer is None:
            caption = tr("Zoom to the area to search, then click Detect.")
        elif layer.isEditable():  # QGIS does not change the filter of a layer in editing
            caption = tr("{}: stop editing to change the confidence.").format(layer.name())
        else:
            caption = layer.name()
        threshold = DEFAULT_THRESHOLD if layer is None else threshold_of(layer)
        self.caption.setText(caption)
        self._value.setText(QLocale().toString(threshold, "f", 2))
        self.slider.blockSignals(True)
        self.slider.setValue(round(100 * threshold))
        self.slider.blockSignals(False)
        self.slider.setEnabled(layer is not None and not layer.isEditable())
        self.export_button.setEnabled(layer is not None and self.export is None)

    def _on_layer_removed(self, layer_id: str) -> None:
        if self.layer is not None and self.layer.id() == layer_id:
            self._set_layer(None)

    def _on_slid(self, percent: int) -> None:
        set_threshold(self.layer, percent / 100)

    def _choose_export(self) -> None:
        folder = QgsProject.instance().homePath() or QDir.homePath()
        dialog = QFileDialog(self, tr("Export to Shapefile"), folder, tr("Shapefiles (*.shp)"))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("shp")
        dialog.selectFile("detections.shp")
        if dialog.exec():
            self.export_to(Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()

    def _on_exported(self, problem: str) -> None:
        assert self.export
        if problem:
            tell(self._iface, problem, Qgis.MessageLevel.Critical)
        else:
            tell(self._iface, tr("Saved {}").format(self.export.path), Qgis.MessageLevel.Success)
        self.export.deleteLater()
        self.export = None
        self._show_state()

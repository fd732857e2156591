"""Take the boxes that count out of the dock: export them, or count them in zones."""

from collections.abc import Mapping
from pathlib import Path

from qgis.core import Qgis, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QDir
from qgis.PyQt.QtWidgets import QFileDialog, QHBoxLayout, QMenu, QPushButton, QWidget

from ..core.detection_layer import unused_path
from ..core.engine import Engine, Message
from ..core.errors import PluginError
from ..core.filters import holds_detections
from ..core.layer_job import LayerJob, export_request
from ..translation import tr
from .messages import confirmed, tell

_FILE_FORMATS = {
    "Shapefile": "shp",
    "GeoPackage": "gpkg",
    "GeoJSON": "geojson",
    "KML": "kml",
    "CSV": "csv",
}
_FOLDER_FORMATS = {"DOTA": "dota", "YOLO-OBB": "yolo"}


class AnswersBox(QWidget):
    def __init__(self, iface: QgisInterface, engine: Engine) -> None:
        super().__init__()
        self._iface, self._engine = iface, engine
        self._layer: QgsVectorLayer | None = None
        self.job: LayerJob | None = None

        self.export_menu, self.zones_menu = QMenu(self), QMenu(self)
        for name in _FILE_FORMATS:
            self.export_menu.addAction(f"{name}…", lambda name=name: self._choose_file(name))
        for name in _FOLDER_FORMATS:
            self.export_menu.addAction(f"{name}…", lambda name=name: self._choose_folder(name))
        self.zones_menu.aboutToShow.connect(self._list_zone_layers)
        self._buttons = (
            QPushButton(tr("Export"), toolTip=tr("Save the boxes that show in another format")),
            QPushButton(
                tr("Count in zones"), toolTip=tr("Counts and densities for each polygon of a layer")
            ),
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for button, menu in zip(self._buttons, (self.export_menu, self.zones_menu), strict=True):
            button.setMenu(menu)
            layout.addWidget(button)

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        self._layer = layer
        for button in self._buttons:
            button.setEnabled(layer is not None and self.job is None)

    def export_to(self, path: Path, text_format: str | None = None) -> None:
        try:
            self._start(export_request(self._layer, path, text_format), {})
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Critical)

    def count_in(self, zones: QgsVectorLayer) -> None:
        name = tr("{} counts").format(zones.name())
        try:
            self._start(
                {"command": "count", "path": str(unused_path(name))}, {"zones": zones}, name
            )
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Critical)

    def _start(
        self, request: Message, others: Mapping[str, QgsVectorLayer], load_as: str = ""
    ) -> None:
        self.job = LayerJob(self._engine, request, {"boxes": self._layer, **others}, self)
        self._load_as = load_as
        self.job.ended.connect(self._on_ended)
        self.set_layer(self._layer)
        self.job.start()

    def _on_ended(self, problem: str) -> None:
        assert self.job
        path = self.job.path
        self.job.deleteLater()
        self.job = None
        self.set_layer(self._layer)
        if problem:
            tell(self._iface, problem, Qgis.MessageLevel.Critical)
            return
        tell(self._iface, tr("Saved {}").format(path), Qgis.MessageLevel.Success)
        if self._load_as:
            counts = QgsProject.instance().addMapLayer(QgsVectorLayer(str(path), self._load_as))
            counts.setOpacity(0.3)
            self._iface.showAttributeTable(counts)

    def _list_zone_layers(self) -> None:
        self.zones_menu.clear()
        for layer in QgsProject.instance().layerTreeRoot().layerOrder():
            is_vector = isinstance(layer, QgsVectorLayer) and not holds_detections(layer)
            if is_vector and layer.geometryType() == Qgis.GeometryType.Polygon:
                label = layer.name().replace("&", "&&")
                self.zones_menu.addAction(label, lambda layer=layer: self.count_in(layer))
        if self.zones_menu.isEmpty():
            self.zones_menu.addAction(tr("Add a polygon layer of zones first")).setEnabled(False)

    def _choose_file(self, name: str) -> None:
        suffix = _FILE_FORMATS[name]
        dialog = QFileDialog(self, tr("Export to {}").format(name), _home(), f"{name} (*.{suffix})")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(suffix)
        dialog.selectFile(f"detections.{suffix}")
        if dialog.exec():
            self.export_to(Path(dialog.selectedFiles()[0]))
        dialog.deleteLater()

    def _choose_folder(self, name: str) -> None:
        title = tr("Export to {}").format(name)
        folder = QFileDialog.getExistingDirectory(self, title, _home())
        if not folder:
            return
        question = tr("This folder is not empty. Replace any {} files in it?").format(name)
        if not any(Path(folder).iterdir()) or confirmed(self, question):
            self.export_to(Path(folder), _FOLDER_FORMATS[name])


def _home() -> str:
    return str(QgsProject.instance().homePath() or QDir.homePath())

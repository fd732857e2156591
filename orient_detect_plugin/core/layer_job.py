"""Have the engine export or count what layers show, from copies that include unsaved edits."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import (
    QgsApplication,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorFileWriterTask,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..translation import tr
from .call import Call
from .detection_layer import path_of, raster_of
from .engine import Engine, Message
from .errors import PluginError
from .request import file_of
from .run_records import records_of


class LayerJob(QObject):
    ended = pyqtSignal(str)  # a sentence on what went wrong, or nothing

    def __init__(
        self,
        engine: Engine,
        request: Message,
        layers: Mapping[str, QgsVectorLayer],
        parent: QObject,
    ) -> None:
        """The request gets the path of each layer's copy under that layer's key."""
        super().__init__(parent)
        self.path = Path(request["path"])
        self._request = {**request, "runs": records_of(layers["boxes"])}
        self._scratch = TemporaryDirectory(prefix="orient-detect-", ignore_cleanup_errors=True)
        self._tasks = {key: self._copying(key, layer) for key, layer in layers.items()}
        self._copies_left, self._problem = len(layers), ""
        self._call = Call(engine, self)
        self._call.finished.connect(self._end)
        self._call.failed.connect(self._fail)

    def start(self) -> None:
        for task in self._tasks.values():
            QgsApplication.taskManager().addTask(task)

    def abandon(self) -> None:
        self._problem = tr("Cancelled.")
        self._call.abandon()

    def _copying(self, key: str, layer: QgsVectorLayer) -> QgsVectorFileWriterTask:
        self._request[key] = str(Path(self._scratch.name) / f"{key}.gpkg")
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.layerOptions = "GPKG", ["SPATIAL_INDEX=NO"]
        options.attributes = [
            i for i, field in enumerate(layer.fields()) if field.name().lower() != "fid"
        ]
        options.skipAttributeCreation = not options.attributes
        task = QgsVectorFileWriterTask(layer, self._request[key], options)
        task.setDependentLayers([layer])
        task.writeComplete.connect(self._on_copied)
        task.errorOccurred.connect(self._on_not_copied)
        return task

    def _on_copied(self) -> None:
        self._copies_left -= 1
        if self._copies_left:
            return
        if self._problem:
            self._end()
        else:
            self._call.send(self._request)

    def _on_not_copied(self, _code: int, cause: str) -> None:
        sentence = tr("{} was not written ({}); try again.")
        self._problem = sentence.format(self.path, cause.partition("\n")[0] or tr("cancelled"))
        self._on_copied()

    def _fail(self, sentence: str) -> None:
        self._problem = sentence
        self._end()

    def _end(self) -> None:
        self._scratch.cleanup()
        self.ended.emit(self._problem)


def check_not_open(path: Path) -> None:
    if path in map(path_of, QgsProject.instance().mapLayers().values()):
        sentence = tr("{} is open in this project; remove it or choose another name.")
        raise PluginError(sentence.format(path.name))


def export_request(layer: QgsVectorLayer, path: Path, text_format: str | None) -> Message:
    """With `text_format`, ``dota`` or ``yolo``, `path` is a folder."""
    check_not_open(path)
    raster = raster_of(layer)
    file = None if raster is None else file_of(raster)
    if text_format and not file:
        raise PluginError(
            tr("This format is in an image's pixels; add the raster file that was searched.")
        )
    return {"command": "export", "path": str(path), "format": text_format, "file": file}

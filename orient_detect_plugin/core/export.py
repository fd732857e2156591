"""Export what a layer's filter shows as a Shapefile: in the background, whole or not at all."""

import os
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
from .errors import PluginError

# Left from an older Shapefile, these would misplace the new one or hide its features.
_STALE_SIDECARS = (".prj", ".qpj", ".qix", ".sbn", ".sbx")


class ShapefileExport(QObject):
    ended = pyqtSignal(str)  # a sentence on what went wrong, or nothing

    def __init__(self, layer: QgsVectorLayer, path: Path, parent: QObject) -> None:
        super().__init__(parent)
        self.path = path
        if path.suffix != ".shp":
            raise PluginError(
                tr("{} is not a Shapefile's name; end it with .shp.").format(path.name)
            )
        if path.exists() and not os.access(path, os.W_OK):
            raise PluginError(self._failure(tr("it is read-only")))
        for other in QgsProject.instance().mapLayers().values():
            if Path(other.source().partition("|")[0]) == path:
                sentence = tr("{} is open in this project; remove it or choose another name.")
                raise PluginError(sentence.format(path.name))
        try:
            self._scratch = TemporaryDirectory(prefix=".partial-", dir=path.parent)
        except OSError as error:
            raise PluginError(self._failure(error.strerror)) from error

        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.fileEncoding = "ESRI Shapefile", "UTF-8"
        options.layerOptions = ["2GB_LIMIT=YES", "RESIZE=YES"]
        keys = layer.primaryKeyAttributes()
        options.attributes = [index for index in layer.attributeList() if index not in keys]
        self._task = QgsVectorFileWriterTask(
            layer, str(Path(self._scratch.name) / path.name), options
        )
        self._task.setDependentLayers([layer])
        self._task.writeComplete.connect(self._move_into_place)
        self._task.errorOccurred.connect(self._fail)

    def start(self) -> None:
        QgsApplication.taskManager().addTask(self._task)

    def _move_into_place(self) -> None:
        try:
            written = {part.suffix: part for part in Path(self._scratch.name).iterdir()}
            for suffix, part in sorted(written.items()):
                part.replace(self.path.with_suffix(suffix))
            for suffix in set(_STALE_SIDECARS) - written.keys():
                self.path.with_suffix(suffix).unlink(missing_ok=True)
        except OSError as error:
            self._end(self._failure(error.strerror))
        else:
            self._end("")

    def _fail(self, _code: int, cause: str) -> None:
        self._end(self._failure(cause.partition("\n")[0] or tr("cancelled")))

    def _end(self, problem: str) -> None:
        self._scratch.cleanup()
        self.ended.emit(problem)

    def _failure(self, cause: str | None) -> str:
        return tr("{} was not written ({}); choose another place.").format(self.path, cause)

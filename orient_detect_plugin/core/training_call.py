"""Ask the trainer's process what it would learn from, or to train."""

from pathlib import Path
from tempfile import TemporaryDirectory

from qgis.core import QgsApplication, QgsMapSettings, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..translation import tr
from .call import Call
from .engine import Engine, Message
from .layer_copy import LayerCopy
from .material import Material
from .pixels import PixelServer

_running_tasks: set[LayerCopy] = set()  # a task outlives an abandoned call, and Python must keep it


class TrainingCall(QObject):
    progressed = pyqtSignal(dict)
    finished = pyqtSignal(dict)
    failed = pyqtSignal(str)

    def __init__(
        self, engine: Engine, material: Material, view: QgsMapSettings, parent: QObject | None
    ) -> None:
        super().__init__(parent)
        self._scratch = TemporaryDirectory(prefix="orient-detect-", ignore_cleanup_errors=True)
        self._request, self._copies = material.described(Path(self._scratch.name), view)
        self._call = Call(engine, self)
        self._pixels = PixelServer(self._call, material.rasters)
        self._raster_ids = {raster.id() for raster in material.rasters}
        self._is_open = self._is_sent = self._is_learning = False
        self._call.progressed.connect(self._on_message)
        self._call.finished.connect(self._on_finished)
        self._call.failed.connect(self._fail)
        self._call.cancelled.connect(self._on_cancelled)

    def start(self, request: Message) -> None:
        self._request |= request
        self._is_open = True
        QgsProject.instance().layerWillBeRemoved[str].connect(self._on_layer_removed)
        for task in self._copies:
            for signal, is_done in ((task.taskCompleted, True), (task.taskTerminated, False)):
                signal.connect(lambda task=task, is_done=is_done: self._on_copied(task, is_done))
            _running_tasks.add(task)
            QgsApplication.taskManager().addTask(task)
        self._send_if_ready()

    def stop(self) -> None:
        """Once training has begun, it finishes with the best model so far."""
        if self._is_sent:
            self._call.cancel()
        else:
            self._on_cancelled()

    def abandon(self) -> None:
        if self._is_open:
            self._is_open = False
            QgsProject.instance().layerWillBeRemoved[str].disconnect(self._on_layer_removed)
            self._call.abandon()
            while self._copies:
                self._copies.pop().cancel()
            self._pixels.close()
            self._scratch.cleanup()

    def _on_copied(self, task: LayerCopy, is_done: bool) -> None:
        _running_tasks.discard(task)
        if task in self._copies:
            self._copies.remove(task)
            if is_done:
                self._send_if_ready()
            else:
                self._fail(tr("The labels could not be copied; free some disk space."))

    def _send_if_ready(self) -> None:
        if not self._copies:
            self._is_sent = True
            self._call.send(self._request)

    def _on_message(self, message: Message) -> None:
        if message["event"] == "pixels":
            self._pixels.answer(message)
        elif message["event"] == "progress":
            self._is_learning = True
            self.progressed.emit(message)

    def _on_layer_removed(self, layer_id: str) -> None:
        if layer_id in self._raster_ids and not self._is_learning:
            self._fail(tr("Cancelled, as the layer was removed."))

    def _on_cancelled(self) -> None:
        self._fail(tr("Stopped before training began."))

    def _on_finished(self, answer: Message) -> None:
        self.abandon()
        self.finished.emit(answer)

    def _fail(self, sentence: str) -> None:
        self.abandon()
        self.failed.emit(sentence)

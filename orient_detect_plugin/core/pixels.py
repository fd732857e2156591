"""Read pixels for the engine through QGIS's own provider, so that its proxy and logins apply."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from qgis.core import (
    Qgis,
    QgsApplication,
    QgsRasterBlockFeedback,
    QgsRasterDataProvider,
    QgsRasterIterator,
    QgsRasterLayer,
    QgsRectangle,
    QgsTask,
)

from .call import Call
from .engine import Message
from .names import raster_key

_READY_MADE = (Qgis.DataType.ARGB32, Qgis.DataType.ARGB32_Premultiplied)
_MOST_AVERAGED = 8  # pixels a side


class PixelTask(QgsTask):
    """Writes the asked-for block to `path` as BGRA."""

    def __init__(self, raster: QgsRasterLayer, question: Message, path: Path) -> None:
        flags = QgsTask.Flag
        super().__init__("", flags.CanCancel | flags.CancelWithoutPrompt | flags.Hidden)
        self.question, self.path = question, path
        self._feedback = QgsRasterBlockFeedback()
        # The layer belongs to the main thread, so the task reads a copy.
        self._provider = self._source = raster.dataProvider().clone()
        if self._provider.dataType(1) not in _READY_MADE:
            # As the engine does with a file. By default, QGIS would skip pixels.
            self._provider.enableProviderResampling(True)
            self._provider.setZoomedOutResamplingMethod(
                QgsRasterDataProvider.ResamplingMethod.Average
            )
            self._provider.setMaxOversampling(_MOST_AVERAGED)
            self._source = raster.renderer().clone()
            self._source.setOpacity(1)
            self._source.setInput(self._provider)

    def cancel(self) -> None:
        self._feedback.cancel()
        super().cancel()

    def run(self) -> bool:
        height, width = self.question["shape"]
        pixels = np.zeros((height, width, 4), np.uint8)
        parts = QgsRasterIterator(self._source)  # keeps to the largest image that a server gives
        parts.startRasterRead(
            1, width, height, QgsRectangle(*self.question["bounds"]), self._feedback
        )
        while not self.isCanceled():
            has_part, columns, rows, block, left, top = parts.readNextRasterPart(1)
            if not has_part:
                break
            if block is not None and not block.isEmpty():
                part = np.frombuffer(block.data(), np.uint8).reshape(rows, columns, 4)
                pixels[top : top + rows, left : left + columns] = part
        try:
            pixels.tofile(self.path)
        except OSError:
            return False
        return not self.isCanceled()


_running_tasks: set[PixelTask] = set()  # a task outlives a cancelled call, and Python must keep it


class PixelServer:
    """Answers a call's questions for the pixels of some rasters."""

    def __init__(self, call: Call, rasters: Sequence[QgsRasterLayer]) -> None:
        self._call, self._rasters = call, {raster_key(raster): raster for raster in rasters}
        self._tasks: list[PixelTask] = []
        self._scratch = TemporaryDirectory(prefix="orient-detect-", ignore_cleanup_errors=True)

    def answer(self, question: Message) -> None:
        target = Path(self._scratch.name) / str(question["ticket"])
        task = PixelTask(self._rasters[question["key"]], question, target)
        for signal, path in ((task.taskCompleted, str(target)), (task.taskTerminated, None)):
            signal.connect(lambda path=path: self._hand_over(task, path))
        self._tasks.append(task)
        _running_tasks.add(task)
        QgsApplication.taskManager().addTask(task)

    def close(self) -> None:
        while self._tasks:
            self._tasks.pop().cancel()
        self._scratch.cleanup()

    def _hand_over(self, task: PixelTask, path: str | None) -> None:
        _running_tasks.discard(task)
        if task in self._tasks:
            self._tasks.remove(task)
            self._call.reply(task.question, path=path)

"""Read pixels for the engine through QGIS's own provider, so that its proxy and logins apply."""

from pathlib import Path

import numpy as np
from qgis.core import (
    Qgis,
    QgsRasterBlockFeedback,
    QgsRasterIterator,
    QgsRasterLayer,
    QgsRectangle,
    QgsTask,
)

from .engine import Message

_READY_MADE = (Qgis.DataType.ARGB32, Qgis.DataType.ARGB32_Premultiplied)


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

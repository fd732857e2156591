"""Run long work on a layer in slices, so that the window keeps drawing."""

import time
from collections.abc import Generator

from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from .errors import PluginError

Work = Generator[None, None, None]  # yields wherever it may pause

_SLICE_SECONDS = 0.05


class Sliced(QObject):
    """Does one piece of work after another. A short one is done before `run` returns."""

    busy_changed = pyqtSignal(bool)
    failed = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._queue: list[Work] = []
        self._is_inside = False
        self._timer = QTimer(self, interval=0, timeout=self._slice)

    @property
    def is_busy(self) -> bool:
        return bool(self._queue)

    def run(self, work: Work) -> None:
        self._queue.append(work)
        if not self._timer.isActive():
            self._slice()

    def finish(self) -> None:
        """Before the layer goes, so that no review is left half saved."""
        while self._queue and not self._is_inside:
            self._slice()

    def _slice(self) -> None:
        if self._is_inside:
            return
        self._is_inside, deadline = True, time.monotonic() + _SLICE_SECONDS
        try:
            while self._queue and time.monotonic() < deadline:
                if next(self._queue[0], True):
                    self._queue.pop(0)
        except PluginError as error:
            self._queue.clear()
            self.failed.emit(str(error))
        finally:
            self._is_inside = False
        if self.is_busy != self._timer.isActive():
            (self._timer.start if self.is_busy else self._timer.stop)()
            self.busy_changed.emit(self.is_busy)

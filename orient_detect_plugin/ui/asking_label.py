"""A label whose text comes from a worker, asked again whenever the user's choices come to rest."""

from collections.abc import Callable

from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QLabel

from ..core.call import Call
from ..core.training_call import TrainingCall

_PAUSE_MS = 250  # while the map is dragged, nothing is asked


class AskingLabel(QLabel):
    def __init__(self, ask: Callable[[], None]) -> None:
        """`ask` sets `_call`."""
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._call: Call | TrainingCall | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS, timeout=ask)

    def refresh(self) -> None:
        self.stop()
        self._pause.start()

    def stop(self) -> None:
        self._pause.stop()
        if self._call:
            self._call.abandon()
            self._call.deleteLater()
            self._call = None

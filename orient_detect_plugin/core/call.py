"""One request to the engine, from sending it to its end."""

from itertools import count

from qgis.PyQt.QtCore import QObject, pyqtSignal

from .engine import Engine, Message

_ids = count(1)


class Call(QObject):
    """Emits `progressed` for any number of messages, and then one of the other three signals."""

    progressed = pyqtSignal(dict)
    finished = pyqtSignal(dict)
    failed = pyqtSignal(str)  # with a sentence for the user
    cancelled = pyqtSignal()

    def __init__(self, engine: Engine, parent: QObject) -> None:
        super().__init__(parent)
        self._engine, self._id, self._is_open = engine, next(_ids), False

    def send(self, request: Message) -> None:
        self._is_open = True
        self._engine.received.connect(self._on_message)
        self._engine.died.connect(self._on_failed)
        self._engine.send({**request, "id": self._id})

    def reply(self, question: Message, **answer: object) -> None:
        if self._is_open:
            self._engine.send({"command": "reply", "ticket": question["ticket"], **answer})

    def cancel(self) -> None:
        if self._is_open and self._engine.process_id is not None:
            self._engine.send({"command": "cancel", "id": self._id})

    def abandon(self) -> None:
        """Cancel, and hear no more of it."""
        self.cancel()
        self._close()

    def _on_message(self, message: Message) -> None:
        if message.get("id") != self._id:
            return
        if message["event"] == "failed":
            self._on_failed(message["message"])
        elif message["event"] == "finished":
            self._close()
            self.finished.emit(message)
        elif message["event"] == "cancelled":
            self._close()
            self.cancelled.emit()
        else:
            self.progressed.emit(message)

    def _on_failed(self, sentence: str) -> None:
        self._close()
        self.failed.emit(sentence)

    def _close(self) -> None:
        if self._is_open:
            self._is_open = False
            self._engine.received.disconnect(self._on_message)
            self._engine.died.disconnect(self._on_failed)

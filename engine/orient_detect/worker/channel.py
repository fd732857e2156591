"""JSON lines to and from the plugin. The process exits as soon as its standard input closes."""

import json
import logging
import os
import sys
from collections.abc import Callable, Sequence
from itertools import count
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import Any

from ..errors import OrientDetectError

Message = dict[str, Any]


class CancelledError(Exception):
    """The plugin no longer wants the answer."""


class Request:
    def __init__(self, message: Message, channel: "Channel") -> None:
        self.message, self._channel, self.cancelled = message, channel, Event()

    def tell(self, event: str, **details: Any) -> None:
        self._channel.send({"id": self.message["id"], "event": event, **details})

    def ask(self, event: str, **details: Any) -> Message:
        """Wait for the plugin's reply. Any thread may ask."""
        ticket, replies = self._channel.new_ticket()
        self.tell(event, ticket=ticket, **details)
        while True:
            self.stop_if_cancelled()
            try:
                return replies.get(timeout=0.05)
            except Empty:
                continue

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise CancelledError


class _Warnings(logging.Handler):
    def __init__(self, request: Request) -> None:
        super().__init__()
        self._request = request

    def emit(self, record: logging.LogRecord) -> None:
        self._request.tell("warning", message=record.getMessage())


class Channel:
    def __init__(self) -> None:
        # Native libraries print to standard output, so the messages get a private copy of it.
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        # So does the input. On Windows, a library that loads while it is being read would hang.
        self._input = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())
        self._turn, self._tickets = Lock(), count()
        self._waiting: dict[int, SimpleQueue[Message]] = {}
        self._open: dict[int, Request] = {}

    def send(self, message: Message) -> None:
        line = json.dumps(message, allow_nan=False)
        with self._turn:
            print(line, file=self._output, flush=True)

    def new_ticket(self) -> tuple[int, SimpleQueue[Message]]:
        ticket = next(self._tickets)
        return ticket, self._waiting.setdefault(ticket, SimpleQueue())

    def serve(self, commands: Sequence[Callable[[Request], Message]]) -> None:
        """A request names its command by the function's name."""
        by_name = {command.__name__: command for command in commands}
        queue: SimpleQueue[Request] = SimpleQueue()
        Thread(target=self._listen, args=[queue], daemon=True).start()
        while True:
            request = queue.get()
            logging.getLogger("orient_detect").handlers = [_Warnings(request)]
            try:
                request.stop_if_cancelled()
                request.tell("finished", **by_name[request.message["command"]](request))
            except CancelledError:
                request.tell("cancelled")
            except OrientDetectError as error:
                request.tell("failed", message=str(error))
            del self._open[request.message["id"]]

    def _listen(self, queue: SimpleQueue[Request]) -> None:
        try:
            for message in map(json.loads, self._input):
                if message["command"] == "reply":
                    if replies := self._waiting.pop(message["ticket"], None):
                        replies.put(message)
                elif message["command"] == "cancel":
                    if request := self._open.get(message["id"]):
                        request.cancelled.set()
                else:
                    queue.put(self._open.setdefault(message["id"], Request(message, self)))
        finally:
            os._exit(0)  # at once, even in the middle of a tile: every file is written whole

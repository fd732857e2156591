"""The engine's child process. Nothing else knows how it is started."""

import json
import re
import time
from typing import Any

from qgis.PyQt.QtCore import QObject, QProcess, QTimer, pyqtSignal

from ..translation import tr
from .environment import ROOT, child_environment, engine_python
from .log import log

Message = dict[str, Any]

ENGINE_MODULE = "orient_detect.worker"

# The engine's source comes with the plugin, so the two always match. Its Python has the packages.
# sqlite3 is first because conda's needs its own C++ library, and a wheel would load the system's.
_LAUNCH = (
    "import sqlite3, runpy, sys; sys.path[:0] = sys.argv[2:]; "
    "runpy.run_module(sys.argv[1], run_name='__main__')"
)
_MISSING = re.compile(r"No module named '(\w+)")
_LONGEST_READ_SECONDS = 0.03
_EXIT_WAIT_MS = 2000


class Engine(QObject):
    """Starts when it is first needed, and again after it has died. It never blocks the window."""

    received = pyqtSignal(dict)
    died = pyqtSignal(str)  # with a sentence for the user

    def __init__(self, parent: QObject | None = None, module: str = ENGINE_MODULE) -> None:
        super().__init__(parent)
        self._module, self._missing = module, list[str]()
        self.ready: Message = {}
        self._process: QProcess | None = None
        self._read_on = QTimer(self, singleShot=True, interval=0, timeout=self._read)

    @property
    def process_id(self) -> int | None:
        return self._process.processId() if self._process else None

    def start(self) -> None:
        if self._process:
            return
        python, self._missing = engine_python(), []
        if not python:
            self.died.emit(tr("The engine is not installed; open the Orient Detect dock to do so."))
            return
        self._process = process = QProcess(self)
        process.setProcessEnvironment(child_environment())
        process.readyReadStandardOutput.connect(self._read)
        process.readyReadStandardError.connect(self._log)
        process.finished.connect(self._read)
        process.errorOccurred.connect(self._on_error)
        sources = [str(ROOT / "engine"), str(ROOT / "training")]
        process.start(python, ["-I", "-X", "faulthandler", "-c", _LAUNCH, self._module, *sources])

    def send(self, message: Message) -> None:
        self.start()
        if self._process:
            self._process.write(json.dumps(message).encode() + b"\n")

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.blockSignals(True)
            process.closeWriteChannel()  # on Windows, kill reaches only the environment's launcher
            process.kill()
            process.waitForFinished(_EXIT_WAIT_MS)
            process.deleteLater()

    def _read(self) -> None:
        """Pass messages on for a moment, then let the window draw."""
        deadline = time.monotonic() + _LONGEST_READ_SECONDS
        while self._process and self._process.canReadLine():
            if time.monotonic() > deadline:
                self._read_on.start()
                return
            line = bytes(self._process.readLine())
            if not line.startswith(b"{"):  # the chosen program may be no Python at all
                continue
            message = json.loads(line)
            if message["event"] == "ready":
                self.ready = message
            self.received.emit(message)
        if self._process and self._process.state() == QProcess.ProcessState.NotRunning:
            self._give_up(
                tr("The engine stopped unexpectedly; try again, or see the Log Messages panel.")
            )

    def _log(self) -> None:
        if self._process and (said := bytes(self._process.readAllStandardError())):
            text = said.decode(errors="replace")
            self._missing += _MISSING.findall(text)
            log(text)

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if self._process and error == QProcess.ProcessError.FailedToStart:
            sentence = tr(
                "The engine's Python, {}, does not start; repair the engine or choose another."
            )
            self._give_up(sentence.format(self._process.program()))

    def _give_up(self, sentence: str) -> None:
        self._log()
        self.stop()
        if self._missing:
            sentence = tr(
                "The engine's Python lacks {}; install it in the dock, or repair the engine."
            )
            sentence = sentence.format(self._missing[-1])
        self.died.emit(sentence)

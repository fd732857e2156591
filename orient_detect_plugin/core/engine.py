"""The engine's child process. Nothing else knows how it is started."""

import json
import os
import time
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsMessageLog
from qgis.PyQt.QtCore import QObject, QProcess, QProcessEnvironment, QTimer, pyqtSignal

from ..translation import tr

Message = dict[str, Any]

PYTHON_VARIABLE = "ORIENT_DETECT_PYTHON"

# QGIS points these at its own Python, libraries and data, which would break the engine's.
_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_DATA", "GDAL_DRIVER_PATH", "QT_", "QGIS_", "DYLD_")
_LONGEST_READ_SECONDS = 0.03
_EXIT_WAIT_MS = 2000


class Engine(QObject):
    """Starts when it is first needed, and again after it has died. It never blocks the window."""

    received = pyqtSignal(dict)
    died = pyqtSignal(str)  # with a sentence for the user

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._process: QProcess | None = None
        self._read_on = QTimer(self, singleShot=True, interval=0, timeout=self._read)

    @property
    def process_id(self) -> int | None:
        return self._process.processId() if self._process else None

    def start(self) -> None:
        if self._process:
            return
        python = os.environ.get(PYTHON_VARIABLE)
        if not python:
            self.died.emit(tr("The engine is not set up; start QGIS with 'python dev.py demo'."))
            return
        self._process = process = QProcess(self)
        process.setProcessEnvironment(_clean_environment())
        process.readyReadStandardOutput.connect(self._read)
        process.readyReadStandardError.connect(self._log)
        process.finished.connect(self._read)
        process.errorOccurred.connect(self._on_error)
        process.start(python, ["-I", "-X", "faulthandler", "-m", "orient_detect.worker"])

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
            self.received.emit(json.loads(bytes(self._process.readLine())))
        if self._process and self._process.state() == QProcess.ProcessState.NotRunning:
            self._give_up(
                tr("The engine stopped unexpectedly; try again, or see the Log Messages panel.")
            )

    def _log(self) -> None:
        if self._process and (said := bytes(self._process.readAllStandardError())):
            text = said.decode(errors="replace").rstrip()
            QgsMessageLog.logMessage(text, "Orient Detect", Qgis.MessageLevel.Warning, False)

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if self._process and error == QProcess.ProcessError.FailedToStart:
            sentence = tr("The engine's Python, {}, does not start; set it up again.")
            self._give_up(sentence.format(self._process.program()))

    def _give_up(self, sentence: str) -> None:
        self._log()
        self.stop()
        self.died.emit(sentence)


def _clean_environment() -> QProcessEnvironment:
    environment = QProcessEnvironment.systemEnvironment()
    for name in environment.keys():  # noqa: SIM118 (not a dict)
        if name.upper().startswith(_QGIS_VARIABLES):
            environment.remove(name)
    # Other folders stay, as a GPU's driver may be found through them.
    folders = environment.value("LD_LIBRARY_PATH").split(os.pathsep)
    prefix = QgsApplication.prefixPath()
    others = [folder for folder in folders if folder and not Path(folder).is_relative_to(prefix)]
    environment.insert("LD_LIBRARY_PATH", os.pathsep.join(others))
    return environment

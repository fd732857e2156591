"""Run the install's steps one after another, with progress, and never block the window."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from threading import Thread
from uuid import uuid4

from qgis.PyQt.QtCore import QLockFile, QObject, QProcess, pyqtSignal

from ..translation import tr
from .environment import Part, pins_digest, private_folder, profile_folder, set_own_python
from .errors import PluginError
from .install_steps import Step, downloads_folder, install_steps
from .log import log

_DOWNLOADING = re.compile(r"Downloading (\S+).* \(([\d.]+)([KMG])iB\)")
_DOWNLOADED = re.compile(r"Downloaded (\S+)")
_MEGABYTES = {"K": 0.001, "M": 1, "G": 1000}
_EXIT_WAIT_MS = 2000


class Installer(QObject):
    progressed = pyqtSignal(str, float)  # what is being done, and its share; 0 if that is unknown
    ended = pyqtSignal(str)  # a sentence on what went wrong, or nothing

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.part: Part | None = None  # while it runs
        self._process: QProcess | None = None
        self._lock = QLockFile(str(profile_folder() / "install.lock"))
        self._lock.setStaleLockTime(0)  # only a lock whose process is gone is stale

    def start(self, part: Part) -> None:
        self.part = part
        self._steps: Iterator[Step] = install_steps(part)
        try:
            downloads_folder().mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._end(_cause(str(error)))
            return
        if self._lock.tryLock(0):
            self._next_step()
        else:
            self._end(tr("Another QGIS window is installing the engine; wait for it to finish."))

    def cancel(self) -> None:
        if self.part:
            self._end(tr("Cancelled. Installing again goes on from what was downloaded."))

    def _next_step(self) -> None:
        try:
            step = next(self._steps, None)
            if not step:
                for part in {Part.DETECTION, self.part or Part.DETECTION}:
                    part.stamp.write_text(pins_digest())
                set_own_python("")
                _discard(downloads_folder())
        except (OSError, PluginError) as error:
            self._end(str(error) if isinstance(error, PluginError) else _cause(str(error)))
            return
        if step:
            self._run(step)
        else:
            self._end("")

    def _run(self, step: Step) -> None:
        self._step, self._said = step, ""
        self._drop_process()
        self._process = process = QProcess(self)
        process.setProcessEnvironment(step.environment)
        process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        process.readyRead.connect(self._read)
        process.finished.connect(self._on_finished)
        process.errorOccurred.connect(self._on_error)
        self.progressed.emit(step.title, 0)
        process.start(step.command[0], step.command[1:])

    def _read(self) -> None:
        assert self._process
        text = bytes(self._process.readAll()).decode(errors="replace")
        log(text)
        self._said += text
        sizes = {
            n: float(size) * _MEGABYTES[unit] for n, size, unit in _DOWNLOADING.findall(self._said)
        }
        done = sum(sizes.get(name, 0) for name in set(_DOWNLOADED.findall(self._said)))
        self.progressed.emit(self._step.title, done / (1.05 * sum(sizes.values()) or 1))

    def _on_error(self, error: QProcess.ProcessError) -> None:
        if self._process and error == QProcess.ProcessError.FailedToStart:
            sentence = tr("{} does not start, perhaps as security software blocks it; allow it.")
            self._end(sentence.format(self._process.program()))

    def _on_finished(self, code: int, status: QProcess.ExitStatus) -> None:
        if code == 0 and status == QProcess.ExitStatus.NormalExit:
            self._next_step()
        elif self._step.fallback:
            self._run(self._step.fallback)
        else:
            self._end(_cause(self._said))

    def _drop_process(self) -> None:
        process, self._process = self._process, None
        if process:
            process.blockSignals(True)
            process.kill()
            process.waitForFinished(_EXIT_WAIT_MS)
            process.deleteLater()

    def _end(self, problem: str) -> None:
        self._drop_process()
        self._lock.unlock()
        self.part = None
        self.ended.emit(problem)


def remove_engine() -> None:
    """The user's models and layers stay."""
    try:
        for folder in (private_folder(), private_folder().with_name("python"), downloads_folder()):
            _discard(folder)
    except OSError as error:
        raise PluginError(
            tr("The engine is in use; close other QGIS windows and try again.")
        ) from error


def _discard(folder: Path) -> None:
    """It is gone at once under its name. Deleting its many files takes a while."""
    if folder.exists():
        folder.rename(folder.with_name(f"discarded-{uuid4().hex[:8]}"))
    for each in folder.parent.glob("discarded-*"):
        Thread(target=shutil.rmtree, args=[each, True], daemon=True).start()


def _cause(said: str) -> str:
    causes = {
        "certificate": tr(
            "The download's certificate is not trusted; ask for your company's certificate to be "
            "added to this computer."
        ),
        "no space|not enough space|quota": tr("The disk is full; free some space and try again."),
        "permission denied|access is denied|read-only": tr(
            "The engine's folder in your QGIS profile cannot be written; check its permissions."
        ),
        "connect|dns|timed out|proxy|tunnel|failed to (fetch|download)|name resolution": tr(
            "The download failed; check the connection and the proxy in Settings > Options > "
            "Network, then try again."
        ),
    }
    other = tr("The install failed; try again, or send us what Copy Diagnostics gives.")
    return next((text for signs, text in causes.items() if re.search(signs, said.lower())), other)

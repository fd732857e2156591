"""The models to choose from: the included ones, and the user's own in the QGIS profile."""

import re
import shutil
from pathlib import Path

from qgis.PyQt.QtCore import QFile, QObject, pyqtSignal

from ..translation import tr
from .call import Call
from .engine import Engine, Message
from .environment import profile_folder
from .errors import PluginError

STARTERS = ("vodet", "mgar")

_NAME = re.compile(r"\w[\w .-]{0,59}")


def models_folder() -> Path:
    return profile_folder() / "models"


def free_model_path(name: str) -> Path:
    if not _NAME.fullmatch(name):
        raise PluginError(tr("Name the model with up to 60 letters, digits, spaces and hyphens."))
    if name.casefold() in _taken_names():
        raise PluginError(tr("There is a model named {} already; choose another.").format(name))
    models_folder().mkdir(parents=True, exist_ok=True)
    return models_folder() / f"{name}.onnx"


def free_name(wanted: str) -> str:
    taken, stem = _taken_names(), re.sub(r"[^\w .-]+", "-", wanted).strip(" .-")[:50] or "model"
    names = [stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 3))]
    return next(name for name in names if name.casefold() not in taken)


def _taken_names() -> set[str]:
    return {*STARTERS, *(path.stem.casefold() for path in models_folder().glob("*.onnx"))}


class ModelLibrary(QObject):
    """A model is known by a starter's name or by its path."""

    changed = pyqtSignal()
    added = pyqtSignal(str)
    failed = pyqtSignal(str)

    def __init__(self, engine: Engine, parent: QObject) -> None:
        super().__init__(parent)
        self.cards: dict[str, Message | None] = dict.fromkeys(STARTERS)  # None until it is read
        self._engine, self._incoming, self._newest = engine, "", ""
        self._call: Call | None = None
        engine.received.connect(self._on_message)

    def refresh(self, newest: str = "") -> None:
        """`newest` is announced as added once its card is there."""
        self._newest = newest or self._newest
        if self._call:
            self._call.abandon()
            self._call.deleteLater()
        paths = [*map(str, sorted(models_folder().glob("*.onnx"))), *filter(None, [self._incoming])]
        self._call = Call(self._engine, self)
        self._call.finished.connect(self._on_cards)
        self._call.send({"command": "cards", "paths": paths})

    def import_file(self, path: str) -> None:
        """It is copied in only if the engine can open it."""
        self._incoming = path
        self.refresh()

    def export(self, model: str, target: Path) -> None:
        _copy_whole(Path(model), target)

    def remove(self, model: str) -> None:
        """To the system's bin, where there is one."""
        path = Path(model)
        for each in (path, path.with_suffix(".html"), path.with_suffix(".onnx.checkpoint")):
            if each.exists() and not (QFile(str(each)).moveToTrash() or QFile.remove(str(each))):
                raise PluginError(tr("{} cannot be removed; close what uses it.").format(each))
        self.refresh()

    def _on_message(self, message: Message) -> None:
        if message["event"] == "ready":
            self.refresh()

    def _on_cards(self, answer: Message) -> None:
        rows, incoming, self._incoming = answer["models"], self._incoming, ""
        if incoming:
            self._take_in(rows.pop())
            return
        self.cards = {row["model"]: row.get("card") for row in rows}
        self.changed.emit()
        newest, self._newest = self._newest, ""
        if newest in self.cards:
            self.added.emit(newest)

    def _take_in(self, row: Message) -> None:
        try:
            if "problem" in row:
                raise PluginError(row["problem"])
            target = free_model_path(free_name(Path(row["model"]).stem))
            _copy_whole(Path(row["model"]), target)
        except PluginError as error:
            self.failed.emit(str(error))
        else:
            self.refresh(str(target))


def _copy_whole(source: Path, target: Path) -> None:
    partial = target.with_name(f".{target.name}.partial")
    try:
        shutil.copyfile(source, partial)
        partial.replace(target)
    except OSError as error:
        partial.unlink(missing_ok=True)
        sentence = tr("{} was not written ({}); choose another place.")
        raise PluginError(sentence.format(target, error.strerror)) from error

"""What training would learn from and what it would skip, or why it would not start."""

from collections.abc import Callable

from qgis.PyQt.QtCore import pyqtSignal

from ..core.engine import Message
from ..core.errors import PluginError
from ..core.training_call import TrainingCall
from ..translation import tr
from .asking_label import AskingLabel


class LessonNote(AskingLabel):
    answered = pyqtSignal()

    def __init__(self, asking: Callable[[], tuple[TrainingCall, Message]]) -> None:
        super().__init__(self._ask)
        self._asking, self.is_ready = asking, False

    def refresh(self) -> None:
        super().refresh()
        self._show(tr("Reading the labels…"))

    def _ask(self) -> None:
        try:
            self._call, request = self._asking()
        except PluginError as error:
            self._show(str(error))
            return
        self._call.finished.connect(lambda lesson: self._show(_described(lesson), is_ready=True))
        self._call.failed.connect(self._show)
        self._call.start({**request, "command": "lesson"})

    def _show(self, text: str, *, is_ready: bool = False) -> None:
        self.is_ready = is_ready
        self.setText(text)
        self.answered.emit()


def _described(lesson: Message) -> str:
    classes = lesson["classes"]
    parts = [
        (tr("{} {} (new)") if row["is_new"] else "{} {}").format(row["labels"], name)
        for name, row in classes.items()
    ]
    if lesson["rejected"]:
        parts.append(tr("{} rejected").format(lesson["rejected"]))
    pixels = (
        tr("{} m pixels").format(lesson["gsd"]) if lesson["gsd"] else tr("the imagery's own pixels")
    )
    lines = [tr("Learns from {}, at {}.").format(", ".join(parts), pixels)]
    if lesson["hectares"]:
        lines.append(tr("{:,.2f} ha are reviewed.").format(lesson["hectares"]))
    if held_out := sum(row["held_out"] for row in classes.values()):
        lines.append(tr("{} labels are held out, to tell whether it helps.").format(held_out))
    else:
        lines.append(tr("To tell whether it helps, mark ground with 80 or more boxes as reviewed."))
    return "\n".join(
        [" ".join(lines), *(tr("Skips {}").format(each) for each in lesson["skipped"])]
    )

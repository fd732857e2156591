"""Accept or reject the selected boxes, and step through the detections one by one."""

from qgis.PyQt.QtCore import QLocale, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..core.errors import PluginError
from ..core.review import judged, least_certain_first, save_edits
from ..core.sliced import Work
from ..translation import tr
from .keys import Keys
from .reviewer import Reviewer
from .widgets import button, note, row

_SURROUNDINGS = 7  # the map shows this many box lengths


class JudgeBox(QWidget):
    stepping_began = pyqtSignal()

    def __init__(self, reviewer: Reviewer, classes: QWidget) -> None:
        super().__init__()
        self._reviewer = reviewer
        self._queue: list[int] = []
        self._place = 0
        self.step_button = button(
            tr("Step through"),
            "mActionArrowRight",
            tr("Show each detection, least certain first"),
            self._toggle,
        )
        self.step_button.setCheckable(True)
        self.accept_button = button(
            tr("Accept"), "mIconSuccess", tr("Accept the selected boxes"), self.accept
        )
        self.reject_button = button(
            tr("Reject"), "mIconDelete", tr("Reject the selected boxes"), self.reject
        )
        self.undo_button = button(
            tr("Undo"), "mActionUndo", tr("Take back the last review or marked area"), self.undo
        )
        self.caption = note()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row(self.step_button, self.undo_button))
        layout.addLayout(row(self.accept_button, self.reject_button))
        layout.addWidget(self.caption)

        keys = {
            Qt.Key.Key_A: self.accept,
            Qt.Key.Key_R: self.reject,
            Qt.Key.Key_Delete: self.reject,
            Qt.Key.Key_Right: lambda: reviewer.run(self._stepped(1)),
            Qt.Key.Key_Left: lambda: reviewer.run(self._stepped(-1)),
            Qt.Key.Key_Backspace: self.undo,
            Qt.Key.Key_Escape: self.stop,
        }
        self._keys = Keys([reviewer.canvas, classes, self.step_button], keys, self)
        reviewer.leaving.connect(self.stop)
        reviewer.changed.connect(self._show_state)
        reviewer.canvas.selectionChanged.connect(self._show_state)
        self._show_state()

    def accept(self, name: str = "") -> None:
        self._reviewer.run(self._judged("accepted", name))

    def reject(self) -> None:
        self._reviewer.run(self._judged("rejected"))

    def undo(self) -> None:
        self._reviewer.run(self._undone())

    def stop(self) -> None:
        if self._queue and self._reviewer.layer is not None:
            self._reviewer.layer.removeSelection()
        self._queue = []
        self._show_state()

    def shut_down(self) -> None:
        self.stop()
        self._reviewer.canvas.selectionChanged.disconnect(self._show_state)

    def _toggle(self) -> None:
        if self._queue:
            self.stop()
        else:
            self.step_button.setChecked(False)
            self.stepping_began.emit()
            self._reviewer.run(self._begun())

    def _begun(self) -> Work:
        save_edits(self._reviewer.layer)
        self._queue, self._place = (yield from least_certain_first(self._reviewer.layer)), -1
        if not self._queue:
            raise PluginError(
                tr("Every box that shows is reviewed; lower the confidence for more.")
            )
        self._reviewer.canvas.setFocus()
        yield from self._stepped(1)

    def _judged(self, status: str, name: str = "") -> Work:
        layer = self._reviewer.layer
        if layer is None or not layer.selectedFeatureCount():
            return
        save_edits(layer)
        ids = layer.selectedFeatureIds()
        layer.removeSelection()
        yield from judged(layer, ids, self._reviewer.new_review(), status=status, name=name)
        yield from self._stepped(int(self._queue[self._place : self._place + 1] == ids))

    def _undone(self) -> Work:
        history = self._reviewer.history
        boxes = list(history[-1].before) if history else []
        yield from self._reviewer.undo_last()
        if len(boxes) == 1 and boxes[0] in self._queue:
            self._place = self._queue.index(boxes[0])
        yield from self._stepped(0)

    def _stepped(self, step: int) -> Work:
        """On to the next box that still shows, as one may have been rejected meanwhile."""
        layer, place = self._reviewer.layer, self._place + step
        while layer is not None and 0 <= place < len(self._queue):
            box = layer.getFeature(self._queue[place])
            if box.hasGeometry():
                self._place = place
                self._reviewer.look_at(box.geometry(), _SURROUNDINGS)
                layer.selectByIds([box.id()])
                return
            place += step or 1
            yield
        if self._queue and place >= 0:
            self.stop()

    def _show_state(self) -> None:
        layer, number = self._reviewer.layer, QLocale().toString
        selected = 0 if layer is None else layer.selectedFeatureCount()
        self._keys.set_active(bool(self._queue))
        self.step_button.setEnabled(layer is not None)
        self.step_button.setChecked(bool(self._queue))
        self.accept_button.setEnabled(selected > 0)
        self.reject_button.setEnabled(selected > 0)
        self.undo_button.setEnabled(bool(self._reviewer.history))
        if layer is not None and self._queue and selected == 1:
            box = layer.selectedFeatures()[0]
            text = tr(
                "{} of {}: {}, score {:.2f}\nA accepts, R rejects, 1 to 9 give a class, → skips, "
                "Backspace undoes."
            ).format(
                number(self._place + 1), number(len(self._queue)), box["class"], box["score"] or 1
            )
        elif selected:
            text = tr("{} selected. 1 to 9 give them a class.").format(number(selected))
        else:
            text = "" if layer is None else tr("Or select boxes on the map.")
        self.caption.setText(text)

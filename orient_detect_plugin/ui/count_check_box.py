"""Lead the user through the random cells that check a count."""

from qgis.core import Qgis, QgsGeometry
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QGroupBox, QVBoxLayout

from ..core.count_check import CountCheck
from ..core.engine import Engine
from ..core.errors import PluginError
from ..translation import tr
from .class_list import ClassList
from .keys import Keys
from .reviewer import Reviewer
from .widgets import button, note, outline, row

_SURROUNDINGS = 1.3


class CountCheckBox(QGroupBox):
    cell_shown = pyqtSignal()
    cells_done = pyqtSignal()

    def __init__(self, reviewer: Reviewer, engine: Engine, classes: ClassList) -> None:
        super().__init__(tr("Check the count"))
        self._reviewer, self._engine, self._classes = reviewer, engine, classes
        self.check: CountCheck | None = None
        self._is_in_cell = False
        self._cell = outline(reviewer.canvas, Qt.PenStyle.SolidLine)
        self.button = button(
            "",
            "mActionSum",
            tr("Correct a few random cells, and get a total with its margin"),
            self._go_on,
        )
        self.end_button = button(
            tr("End"), "mActionStop", tr("The cells that are done stay reviewed"), self.stop
        )
        self.caption = note()
        self.caption.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.button, self.end_button))
        layout.addWidget(self.caption)
        keys = dict.fromkeys((Qt.Key.Key_Return, Qt.Key.Key_Enter), self.button.click)
        self._keys = Keys([reviewer.canvas], keys, self)
        classes.currentRowChanged.connect(self._show_state)
        reviewer.changed.connect(self._show_state)
        reviewer.leaving.connect(self.stop)
        self._show_state()

    def stop(self) -> None:
        if self.check:
            assert self._reviewer.layer is not None
            self._reviewer.layer.subsetStringChanged.disconnect(self.stop)
            self.check.abandon()
            self.check.deleteLater()
            self.check = None
            self._leave_cell("")

    def shut_down(self) -> None:
        self.stop()
        self._reviewer.canvas.scene().removeItem(self._cell)

    def _go_on(self) -> None:
        if not self.check:
            self._start()
        elif self._is_in_cell:
            self._reviewer.run(self.check.cell_done())
        else:
            self.check.another_round()

    def _start(self) -> None:
        layer = self._reviewer.layer
        assert layer is not None
        try:
            self.check = CountCheck(self._engine, layer, self._classes.current(), self)
        except PluginError as error:
            self._reviewer.warn(str(error))
            return
        layer.subsetStringChanged.connect(self.stop)  # the cells were drawn for these boxes
        self.check.cell_due.connect(self._show_cell)
        self.check.estimated.connect(self._leave_cell)
        self.check.failed.connect(self._on_failed)
        self.check.start()
        self._show_state()

    def _show_cell(self, shape: QgsGeometry) -> None:
        assert self.check
        self._is_in_cell = True
        self._cell.setToGeometry(shape, self._reviewer.layer)
        self._reviewer.look_at(shape, _SURROUNDINGS)
        text = tr(
            "Cell {} of {}. Give each {} whose centre is in the cell one box, delete false boxes, "
            "then press Enter."
        )
        self.caption.setText(
            text.format(len(self.check.checked) + 1, self.check.goal, self.check.name)
        )
        self.cell_shown.emit()
        self._show_state()

    def _leave_cell(self, sentence: str) -> None:
        self._is_in_cell = False
        self._cell.reset(Qgis.GeometryType.Polygon)
        self.caption.setText(sentence)
        self._show_state()
        self.cells_done.emit()

    def _on_failed(self, sentence: str) -> None:
        self.stop()
        self._reviewer.warn(sentence)

    def _show_state(self) -> None:
        check, name = self.check, self._classes.current()
        self._keys.set_active(self._is_in_cell)
        self.end_button.setVisible(bool(check))
        self.caption.setVisible(bool(self.caption.text()))
        if not check:
            self.button.setText(tr("Check {}").format(name.replace("&", "&&")))
            self.button.setEnabled(bool(name))
        elif self._is_in_cell:
            self.button.setText(tr("Next cell"))
            self.button.setEnabled(len(check.checked) < check.goal)
        else:
            self.button.setText(tr("Check more cells"))
            self.button.setEnabled(check.has_more)

"""A table of a layer's boxes by class, which keeps itself up to date."""

from collections import Counter

from qgis.core import QgsApplication, QgsVectorLayer
from qgis.PyQt.QtCore import QLocale, QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ..core.counts import CountTask
from ..core.style import colour_of
from ..translation import tr
from .widgets import fill_free_height


class CountTable(QTreeWidget):
    hidden_changed = pyqtSignal(list)  # the classes that are not ticked

    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        self._layer: QgsVectorLayer | None = None
        self._task: CountTask | None = None
        self._is_stale = False
        self._hidden: list[str] = []
        self._can_hide = False
        self.itemChanged.connect(self._on_ticked)
        fill_free_height(self, lines=5)
        self.setRootIsDecorated(False)
        self.setHeaderLabels([tr("Class"), tr("Count")])
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)

    @property
    def is_counting(self) -> bool:
        return self._task is not None

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        self._layer, self.counts = layer, Counter()
        self.clear()
        if self._task:
            self._task.cancel()
        self.recount()

    def set_hidden(self, names: list[str], *, can_change: bool) -> None:
        self._hidden, self._can_hide = names, can_change

    def recount(self) -> None:
        """One count runs at a time. Changes made meanwhile get one more after it."""
        self._is_stale = self._task is not None
        if self._layer is not None and not self._task:
            self._task = CountTask(self._layer)
            self._task.taskCompleted.connect(self._on_counted)
            self._task.taskTerminated.connect(self._on_counted)
            QgsApplication.taskManager().addTask(self._task)

    def _on_counted(self) -> None:
        task, self._task = self._task, None
        if task and not task.isCanceled():
            self.counts = task.counts
            with QSignalBlocker(self):
                self._fill()
        if self._is_stale:
            self.recount()

    def _fill(self) -> None:
        self.clear()
        # By name, so that a row stays under the pointer when it is ticked or its count changes.
        for name in sorted({*self.counts, *self._hidden}):
            row = self._add_row(name, self.counts[name])
            if self._can_hide:
                is_hidden = name in self._hidden
                row.setCheckState(
                    0, Qt.CheckState.Unchecked if is_hidden else Qt.CheckState.Checked
                )
            row.setData(0, Qt.ItemDataRole.DecorationRole, colour_of(self._layer, name))
        total, bold = self._add_row(tr("Total"), sum(self.counts.values())), self.font()
        bold.setBold(True)
        for column in (0, 1):
            total.setFont(column, bold)

    def _on_ticked(self, row: QTreeWidgetItem) -> None:
        others = [name for name in self._hidden if name != row.text(0)]
        is_ticked = row.checkState(0) == Qt.CheckState.Checked
        self.hidden_changed.emit(others if is_ticked else [*others, row.text(0)])

    def _add_row(self, name: str, count: int) -> QTreeWidgetItem:
        row = QTreeWidgetItem(self, [name, QLocale().toString(count)])
        row.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return row

"""A table of a layer's boxes by class, which keeps itself up to date."""

from collections import Counter

from qgis.core import QgsApplication, QgsVectorLayer
from qgis.PyQt.QtCore import QLocale, Qt
from qgis.PyQt.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from ..core.counts import CountTask
from ..core.style import colour_of
from ..translation import tr


class CountTable(QTreeWidget):
    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()
        self._layer: QgsVectorLayer | None = None
        self._task: CountTask | None = None
        self._is_stale = False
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
            self._fill()
        if self._is_stale:
            self.recount()

    def _fill(self) -> None:
        self.clear()
        for name, count in self.counts.most_common():
            row = self._add_row(name, count)
            row.setData(0, Qt.ItemDataRole.DecorationRole, colour_of(self._layer, name))
        total, bold = self._add_row(tr("Total"), sum(self.counts.values())), self.font()
        bold.setBold(True)
        for column in (0, 1):
            total.setFont(column, bold)

    def _add_row(self, name: str, count: int) -> QTreeWidgetItem:
        row = QTreeWidgetItem(self, [name, QLocale().toString(count)])
        row.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        return row

"""The layer's classes with their number keys. One of them is the class to draw."""

from qgis.core import NULL, QgsVectorLayer
from qgis.PyQt.QtCore import QSize, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QInputDialog, QListWidget, QListWidgetItem

from ..core.classes import add_classes, classes_of, set_classes, tidy_class
from ..core.review import renamed
from ..core.sliced import Work
from ..core.style import colour_of, keep_selection_clear
from ..translation import tr
from .messages import confirmed
from .reviewer import Reviewer
from .widgets import fill_free_height

NUMBER_KEYS = 9

_NAME_ROLE = Qt.ItemDataRole.UserRole


class ClassList(QListWidget):
    listed = pyqtSignal()

    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__(toolTip=tr("The class to draw. Its number key also gives it to a box"))
        self._reviewer = reviewer
        self._read: QgsVectorLayer | None = None
        self.setIconSize(QSize(1, 1) * self.fontMetrics().ascent())
        fill_free_height(self, lines=4)
        self.itemDoubleClicked.connect(self.ask_to_rename)
        reviewer.changed.connect(self.refresh)

    def current(self) -> str:
        return str(self.currentItem().data(_NAME_ROLE)) if self.currentItem() else ""

    def names(self) -> list[str]:
        return [self.item(row).data(_NAME_ROLE) for row in range(self.count())]

    def refresh(self) -> None:
        layer = self._reviewer.layer
        if layer is not None and layer is not self._read:  # it may have been opened afresh
            keep_selection_clear(layer)
            values = layer.uniqueValues(layer.fields().indexOf("class"))
            add_classes(layer, (str(value) for value in values if value not in (NULL, None, "")))
        self._read = layer
        names, row = [] if layer is None else classes_of(layer), self.currentRow()
        self.clear()
        for number, name in enumerate(names, start=1):
            item = QListWidgetItem(f"{number}  {name}" if number <= NUMBER_KEYS else name, self)
            item.setData(_NAME_ROLE, name)
            item.setData(Qt.ItemDataRole.DecorationRole, colour_of(layer, name))
        self.setCurrentRow(min(max(row, 0), len(names) - 1))
        self.listed.emit()

    def ask_to_add(self) -> None:
        if name := self._asked(tr("Add a Class"), ""):
            self._reviewer.run(self._added(name))

    def ask_to_rename(self) -> None:
        old = self.current()
        new = old and self._asked(tr("Rename the Class"), old)
        if not new or new == old:
            return
        question = tr("Merge {} into {}? This cannot be undone.").format(old, new)
        if new in self.names() and not confirmed(self, question):
            return
        self._reviewer.history.clear()  # undoing those would bring the old name back
        self._reviewer.run(renamed(self._reviewer.layer, old, new))

    def _added(self, name: str) -> Work:
        layer = self._reviewer.some_layer()
        add_classes(layer, [name])
        set_classes(layer, [name, *classes_of(layer)])  # first, so that it has a key
        self.refresh()
        self.setCurrentRow(self.names().index(name))
        yield

    def _asked(self, title: str, text: str) -> str:
        typed, is_confirmed = QInputDialog.getText(self, title, tr("Name"), text=text)
        return tidy_class(typed) if is_confirmed else ""

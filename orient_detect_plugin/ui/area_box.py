"""Mark ground as reviewed."""

from qgis.core import Qgis, QgsGeometry
from qgis.gui import QgsCheckableComboBox
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFormLayout, QGroupBox

from ..core.area import reprojected, visible_area
from ..core.filters import Filter, filter_of
from ..core.review import marked
from ..core.reviewed_areas import show_areas
from ..core.sliced import Work
from ..translation import tr
from .class_list import ClassList
from .messages import tell
from .rectangle_tool import RectangleTool
from .reviewer import Reviewer
from .widgets import button, row


class AreaBox(QGroupBox):
    def __init__(self, reviewer: Reviewer, classes: ClassList) -> None:
        super().__init__(tr("Mark as reviewed"))
        self.setToolTip(tr("Says that every object of these classes has its box there"))
        self._reviewer, self._classes = reviewer, classes
        self._left_out: set[str] = set()
        self.classes = QgsCheckableComboBox()
        self.tool = RectangleTool(reviewer.canvas)
        self.rectangle_button = button(
            tr("Rectangle"),
            "mActionSelectRectangle",
            tr("Drag a rectangle in which every object has its box"),
            self.tool.take_up,
        )
        self.rectangle_button.setCheckable(True)
        self.tool.setButton(self.rectangle_button)
        self.view_button = button(
            tr("Visible extent"),
            "mActionMapIdentification",
            tr("Every object in view has its box"),
            self._mark_view,
        )
        form = QFormLayout(self)
        form.addRow(tr("For"), self.classes)
        form.addRow(row(self.rectangle_button, self.view_button))
        self.tool.drawn.connect(self.mark)
        self.classes.checkedItemsChanged.connect(self._on_ticked)
        classes.listed.connect(self._show_state)
        reviewer.leaving.connect(self.tool.put_away)
        self._show_state()

    def mark(self, area: QgsGeometry) -> None:
        """`area` is in the map's CRS."""
        self._reviewer.run(self._marked(area))

    def shut_down(self) -> None:
        self.tool.put_away()
        self.tool.deleteLater()

    def _mark_view(self) -> None:
        self.mark(visible_area(self._reviewer.canvas.mapSettings()))

    def _marked(self, area: QgsGeometry) -> Work:
        reviewer, names = self._reviewer, self.classes.checkedItems()
        assert reviewer.layer is not None
        area = reprojected(
            area, reviewer.canvas.mapSettings().destinationCrs(), reviewer.layer.crs()
        )
        boxes = yield from marked(reviewer.layer, area, names, reviewer.new_review())
        sentence = tr("Marked as reviewed, with {} boxes.").format(boxes)
        tell(reviewer.iface, sentence, Qgis.MessageLevel.Success)

    def _on_ticked(self, names: list[str]) -> None:
        if self.classes.hasFocus() or self.classes.view().isVisible():
            self._left_out = set(self._classes.names()) - set(names)

    def _show_state(self) -> None:
        layer = self._reviewer.layer
        self.setEnabled(bool(self._classes.names()))
        hidden = [] if layer is None else (filter_of(layer) or Filter()).hidden_classes
        left_out = self._left_out
        self.classes.clear()
        for name in self._classes.names():
            is_in = name not in left_out and name not in hidden
            self.classes.addItemWithCheckState(
                name, Qt.CheckState.Checked if is_in else Qt.CheckState.Unchecked
            )
        self._left_out = left_out
        if layer is not None and self.isVisible():
            show_areas(layer)

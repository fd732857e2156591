"""The Review tab: draw boxes, judge detections, mark reviewed ground and check a count."""

from collections.abc import Callable
from functools import partial

from qgis.core import QgsRasterLayer, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..core.detection_layer import is_detection_layer
from ..core.engine import Engine
from ..translation import tr
from .area_box import AreaBox
from .class_list import NUMBER_KEYS
from .count_check_box import CountCheckBox
from .draw_box import DrawBox
from .judge_box import JudgeBox
from .keys import Keys
from .reviewer import Reviewer
from .widgets import note


class ReviewPanel(QWidget):
    def __init__(
        self, iface: QgisInterface, engine: Engine, raster: Callable[[], QgsRasterLayer | None]
    ) -> None:
        super().__init__()
        self.reviewer = reviewer = Reviewer(iface, raster, self)
        self.caption, self.draw = note(), DrawBox(reviewer)
        classes = self.draw.classes
        self.judge, self.areas = JudgeBox(reviewer, classes), AreaBox(reviewer, classes)
        self.count = CountCheckBox(reviewer, engine, classes)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in (self.caption, self.judge, self.draw, self.areas, self.count):
            layout.addWidget(part, stretch=int(part is self.draw))

        numbers = {Qt.Key.Key_1 + row: partial(self._on_number, row) for row in range(NUMBER_KEYS)}
        self._keys = Keys([reviewer.canvas, classes], numbers, self)
        self.judge.stepping_began.connect(self.count.stop)
        self.judge.stepping_began.connect(self.draw.stop)
        self.draw.tool.activated.connect(self.judge.stop)
        self.count.cell_shown.connect(self.draw.start)
        self.count.cells_done.connect(self.draw.stop)
        self.set_layer(None)

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        """An export has no review rules in it, so it cannot be reviewed."""
        layer = layer if layer is not None and is_detection_layer(layer) else None
        self.reviewer.set_layer(layer)
        empty = tr("Detect first, or add a class and draw your own boxes.")
        self.caption.setText(empty if layer is None else layer.name())

    def set_in_use(self, is_in_use: bool) -> None:
        self._keys.set_active(is_in_use)
        if is_in_use:
            self.reviewer.changed.emit()  # a run may have brought new classes
        else:
            self.judge.stop()
            self.areas.tool.put_away()
            self.count.stop()
            self.draw.stop()

    def shut_down(self) -> None:
        self.set_in_use(False)
        self.set_layer(None)
        for part in (self.judge, self.draw, self.areas, self.count):
            part.shut_down()

    def _on_number(self, row: int) -> None:
        classes = self.draw.classes
        if row < classes.count():
            classes.setCurrentRow(row)
            if self.draw.tool.isActive():
                self.draw.tool.reclassify_picked(classes.current())
            else:
                self.judge.accept(classes.current())

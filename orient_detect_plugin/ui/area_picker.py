"""Choose the ground to search."""

from enum import IntEnum

from qgis.core import Qgis, QgsGeometry, QgsProject, QgsSettings
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox

from ..core.area import reprojected, selected_polygons, visible_area
from ..core.errors import PluginError
from ..translation import tr
from .rectangle_tool import RectangleTool
from .widgets import outline

_CHOICE = "orient_detect/area"


class Area(IntEnum):
    VISIBLE, LAYER, RECTANGLE, SELECTION = range(4)


class AreaPicker(QComboBox):
    changed = pyqtSignal()

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__()
        self._iface, self._canvas = iface, iface.mapCanvas()
        self.addItems(
            [
                tr("Visible extent"),
                tr("Whole layer"),
                tr("Draw a rectangle"),
                tr("Selected polygons"),
            ]
        )
        self.setToolTip(tr("A box belongs to the area if its centre does"))
        self.setCurrentIndex(QgsSettings().value(_CHOICE, 0, int))
        self._drawn, self._drawn_crs = QgsGeometry(), QgsProject.instance().crs()
        self._outline, self._tool = outline(self._canvas), RectangleTool(self._canvas)
        self._tool.drawn.connect(self._on_drawn)
        self.activated.connect(self._on_chosen)  # also when it is chosen again, to draw anew
        self._canvas.extentsChanged.connect(self.changed)
        self._canvas.selectionChanged.connect(self.changed)

    def geometry_on_map(self) -> QgsGeometry | None:
        """None stands for the whole layer."""
        view, choice = self._canvas.mapSettings(), self.currentIndex()
        if choice == Area.VISIBLE:
            return visible_area(view)
        if choice == Area.SELECTION:
            return selected_polygons(self._iface.activeLayer(), view)
        if choice == Area.LAYER:
            return None
        if self._drawn.isEmpty():
            raise PluginError(tr("Drag a rectangle on the map."))
        return reprojected(self._drawn, self._drawn_crs, view.destinationCrs())

    def shut_down(self) -> None:
        self._tool.put_away()
        self._canvas.scene().removeItem(self._outline)
        self._tool.deleteLater()

    def _on_chosen(self, choice: int) -> None:
        self._drawn = QgsGeometry()
        self._outline.reset(Qgis.GeometryType.Polygon)
        self._tool.put_away()
        if choice == Area.RECTANGLE:
            self._tool.take_up()
        else:
            QgsSettings().setValue(_CHOICE, int(choice))
        self.changed.emit()

    def _on_drawn(self, rectangle: QgsGeometry) -> None:
        self._drawn = QgsGeometry(rectangle)
        self._drawn_crs = self._canvas.mapSettings().destinationCrs()
        self._outline.setToGeometry(self._drawn)
        self.changed.emit()

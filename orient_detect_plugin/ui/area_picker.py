"""Choose the ground to search."""

from enum import IntEnum

from qgis.core import Qgis, QgsGeometry, QgsProject, QgsRectangle
from qgis.gui import QgisInterface, QgsMapToolExtent, QgsRubberBand
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QComboBox

from ..core.area import reprojected, selected_polygons, visible_area
from ..core.errors import PluginError
from ..translation import tr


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
        self._drawn, self._drawn_crs = QgsGeometry(), QgsProject.instance().crs()
        self._outline = QgsRubberBand(self._canvas, Qgis.GeometryType.Polygon)
        self._outline.setStrokeColor(QColor("white"))
        self._outline.setSecondaryStrokeColor(QColor("black"))
        self._outline.setLineStyle(Qt.PenStyle.DashLine)
        self._outline.setFillColor(QColor(0, 0, 0, 0))
        self._outline.setWidth(2)
        self._tool, self._previous_tool = QgsMapToolExtent(self._canvas), None
        self._tool.extentChanged.connect(self._on_drawn)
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
        self._put_tool_away()
        self._canvas.scene().removeItem(self._outline)
        self._tool.deleteLater()

    def _on_chosen(self, choice: int) -> None:
        self._drawn = QgsGeometry()
        self._outline.reset(Qgis.GeometryType.Polygon)
        self._put_tool_away()
        if choice == Area.RECTANGLE:
            self._previous_tool = self._canvas.mapTool()
            self._canvas.setMapTool(self._tool)
        self.changed.emit()

    def _on_drawn(self, rectangle: QgsRectangle) -> None:
        if rectangle.isEmpty():  # a click, not a drag
            return
        self._drawn = QgsGeometry.fromRect(rectangle)
        self._drawn_crs = self._canvas.mapSettings().destinationCrs()
        self._outline.setToGeometry(self._drawn)
        self._put_tool_away()
        self.changed.emit()

    def _put_tool_away(self) -> None:
        if self._canvas.mapTool() is self._tool:
            self._tool.clearRubberBand()
            self._canvas.unsetMapTool(self._tool)
            if self._previous_tool:
                self._canvas.setMapTool(self._previous_tool)

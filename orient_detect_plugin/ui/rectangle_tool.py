"""Drag one rectangle on the map, and get the tool from before back."""

from qgis.core import QgsGeometry, QgsRectangle
from qgis.gui import QgsMapCanvas, QgsMapTool, QgsMapToolExtent
from qgis.PyQt.QtCore import pyqtSignal


class RectangleTool(QgsMapToolExtent):
    drawn = pyqtSignal(QgsGeometry)  # in the map's CRS

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self._previous: QgsMapTool | None = None
        self.extentChanged.connect(self._on_drawn)

    def take_up(self) -> None:
        if not self.isActive():
            self._previous = self.canvas().mapTool()
            self.canvas().setMapTool(self)

    def put_away(self) -> None:
        if self.isActive():
            self.clearRubberBand()
            self.canvas().unsetMapTool(self)
            if self._previous:
                self.canvas().setMapTool(self._previous)

    def _on_drawn(self, rectangle: QgsRectangle) -> None:
        if not rectangle.isEmpty():  # a click, not a drag
            self.put_away()
            self.drawn.emit(QgsGeometry.fromRect(rectangle))

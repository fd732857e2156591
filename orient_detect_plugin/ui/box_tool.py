"""The map tool that draws rotated boxes and edits them by their handles."""

from collections.abc import Callable

from qgis.core import QgsFeature, QgsGeometry, QgsPointLocator, QgsPointXY, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapToolEdit, QgsSnapIndicator
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtWidgets import QApplication

from ..core.box_edits import delete_box, draw_box, reclassify_box, reshape_box
from ..core.ground_box import Frame, GroundBox
from .box_handles import MOVE, BoxHandles

_PICKING_RIM_PX = 30  # further inside a large box, a click starts a new one
_FIRST_SLIMNESS = 2.5
_LEAST_SIDE_M = 0.01


class BoxTool(QgsMapToolEdit):
    """Three clicks draw a box: two along one side, and one on the opposite side. So does one drag
    along the object, with the width of the class's last box. A click on a box picks it."""

    def __init__(self, canvas: QgsMapCanvas, current_class: Callable[[], str]) -> None:
        super().__init__(canvas)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._current_class, self._widths = current_class, dict[str, float]()
        self.handles, self._snapped = BoxHandles(canvas), QgsSnapIndicator(canvas)
        self._clicks: list[QgsPointXY] = []
        self._press: tuple[QPoint, QgsPointXY] | None = None
        self._grip: complex | None = None
        self._layer: QgsVectorLayer

    def use_on(self, layer: QgsVectorLayer) -> None:
        self._layer = layer
        self.canvas().setMapTool(self)

    def activate(self) -> None:
        super().activate()
        self._layer.undoStack().indexChanged.connect(self._pick_again)
        self.canvas().scaleChanged.connect(self._pick_again)
        self.let_go()

    def deactivate(self) -> None:
        self._layer.undoStack().indexChanged.disconnect(self._pick_again)
        self.canvas().scaleChanged.disconnect(self._pick_again)
        self.let_go()
        self._snapped.setMatch(QgsPointLocator.Match())
        super().deactivate()

    def let_go(self) -> None:
        self._clicks, self._press, self._grip = [], None, None
        self.handles.pick(self._layer, None)

    def delete_picked(self) -> None:
        if self.handles.feature is not None:
            delete_box(self._layer, self.handles.feature)

    def reclassify_picked(self, name: str) -> None:
        if self.handles.feature is not None:
            reclassify_box(self._layer, self.handles.feature, name)

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._grip = self.handles.grip_at(self._unsnapped(event))
            self._press = event.originalPixelPoint(), self._point(event)

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if sketch := self._sketch(event):
            self.handles.show(*sketch)
        elif not self._press:
            grip, shapes = self.handles.grip_at(self._unsnapped(event)), Qt.CursorShape
            cursors = {None: shapes.CrossCursor, MOVE: shapes.SizeAllCursor}
            self.canvas().setCursor(cursors.get(grip, shapes.PointingHandCursor))

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self.let_go()
        elif self._press and event.button() == Qt.MouseButton.LeftButton:
            sketch = self._sketch(event)
            if sketch and len(self._clicks) != 1:
                self._store(*sketch)
            else:
                self._on_click(event)
            self._press = self._grip = None

    def _on_click(self, event: QgsMapMouseEvent) -> None:
        may_pick = not self._clicks and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        had_picked = self.handles.feature is not None
        self.handles.pick(self._layer, self._box_at(event) if may_pick else None)
        point = self._point(event)
        if self.handles.feature is None and not had_picked and point not in self._clicks:
            self._clicks.append(point)

    def _sketch(self, event: QgsMapMouseEvent) -> tuple[Frame, GroundBox] | None:
        """The box that letting go here would give."""
        point = self._point(event)
        if self._clicks:
            frame = Frame(self._layer.crs(), self._clicks[0])
            start, end, opposite, *_ = map(frame.place, [*self._clicks, point, point])
            return frame, GroundBox.from_side(start, end, opposite)
        if not self._press:
            return None
        pixel, first = self._press
        if (
            event.originalPixelPoint() - pixel
        ).manhattanLength() < QApplication.startDragDistance() / 2:
            return None
        if self._grip is not None:
            return self.handles.frame, self.handles.dragged(self._grip, first, point)
        frame = Frame(self._layer.crs(), first)
        end = frame.place(point)
        width = self._widths.get(self._current_class(), abs(end) / _FIRST_SLIMNESS)
        return frame, GroundBox.along(0, end, width)

    def _store(self, frame: Frame, box: GroundBox) -> None:
        picked = self.handles.feature
        if min(box.length, box.width) < _LEAST_SIDE_M:
            self._pick_again()
        elif picked is not None and self._grip is not None:
            self._widths[str(picked["class"])] = min(box.length, box.width)
            reshape_box(self._layer, picked, frame, box)
        else:
            if self._clicks:
                self._widths[self._current_class()] = min(box.length, box.width)
            # It is not picked, so a number key now chooses the next box's class.
            self.let_go()
            draw_box(self._layer, frame, box, self._current_class())

    def _pick_again(self) -> None:
        if self.handles.feature is not None:
            feature = self._layer.getFeature(self.handles.feature.id())
            self.handles.pick(self._layer, feature if feature.hasGeometry() else None)

    def _box_at(self, event: QgsMapMouseEvent) -> QgsFeature | None:
        """The smallest."""
        point = self._unsnapped(event)
        aside = self.toLayerCoordinates(
            self._layer, event.originalPixelPoint() + QPoint(_PICKING_RIM_PX, 0)
        )
        spot, rim = QgsGeometry.fromPointXY(point), point.distance(aside) ** 2
        boxes = [
            box
            for box in self._layer.getFeatures(spot.boundingBox())
            if box.geometry().contains(spot)
            and box.geometry().closestSegmentWithContext(point)[0] < rim
        ]
        return min(boxes, key=lambda box: box.geometry().area(), default=None)

    def _unsnapped(self, event: QgsMapMouseEvent) -> QgsPointXY:
        return self.toLayerCoordinates(self._layer, event.originalMapPoint())

    def _point(self, event: QgsMapMouseEvent) -> QgsPointXY:
        point = event.snapPoint()
        self._snapped.setMatch(event.mapPointMatch())
        return self.toLayerCoordinates(self._layer, point)

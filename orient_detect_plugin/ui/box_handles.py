"""The box that is picked for editing, with the handles that move, turn and resize it."""

from qgis.core import Qgis, QgsFeature, QgsGeometry, QgsPointXY, QgsVectorLayer
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor

from ..core.ground_box import CORNERS, Frame, GroundBox
from .widgets import outline

MOVE, TURN = 0j, 2 + 0j  # a grip is where it sits, in half lengths and half widths

_RESIZERS = (*CORNERS, 1, 1j, -1, -1j)
_REACH_PX, _TURN_GAP_PX, _HANDLE_PX = 8, 20, 7


class BoxHandles:
    def __init__(self, canvas: QgsMapCanvas) -> None:
        self._canvas = canvas
        self._outline = outline(canvas, Qt.PenStyle.SolidLine)
        self._squares = self._dots(QgsRubberBand.IconType.ICON_FULL_BOX, _HANDLE_PX)
        self._knob = self._dots(QgsRubberBand.IconType.ICON_CIRCLE, _HANDLE_PX + 4)
        self.feature: QgsFeature | None = None

    def pick(self, layer: QgsVectorLayer, feature: QgsFeature | None) -> None:
        self._layer, self.feature = layer, feature
        self.clear()
        if feature is not None:
            self.frame = Frame(layer.crs(), feature.geometry().centroid().asPoint())
            self.box = self.frame.fitted(feature.geometry())
            self.show(self.frame, self.box, with_handles=True)

    def show(self, frame: Frame, box: GroundBox, *, with_handles: bool = False) -> None:
        self.clear()
        self._outline.setToGeometry(frame.shape(box), self._layer)
        if with_handles:
            *squares, knob = (frame.point(place) for place in self._places(box).values())
            self._squares.setToGeometry(QgsGeometry.fromMultiPointXY(squares), self._layer)
            self._knob.setToGeometry(QgsGeometry.fromPointXY(knob), self._layer)

    def grip_at(self, point: QgsPointXY) -> complex | None:
        """A small box keeps room in its middle to be moved by."""
        if self.feature is None:
            return None
        place, box = self.frame.place(point), self.box
        distances = {grip: abs(at - place) for grip, at in self._places(box).items()}
        grip = min(distances, key=distances.__getitem__)
        local = (place - box.centre) / box.heading
        is_inside = abs(local.real) < box.length / 2 and abs(local.imag) < box.width / 2
        reach = _REACH_PX * self._metres_a_pixel()
        if distances[grip] < (min(reach, min(box.length, box.width) / 4) if is_inside else reach):
            return grip
        return MOVE if is_inside else None

    def dragged(self, grip: complex, start: QgsPointXY, end: QgsPointXY) -> GroundBox:
        place = self.frame.place(end)
        if grip == MOVE:
            return self.box.moved(place - self.frame.place(start))
        return self.box.turned_to(place) if grip == TURN else self.box.stretched(grip, place)

    def clear(self) -> None:
        self._outline.reset(Qgis.GeometryType.Polygon)
        self._squares.reset(Qgis.GeometryType.Point)
        self._knob.reset(Qgis.GeometryType.Point)

    def remove(self) -> None:
        for item in (self._outline, self._squares, self._knob):
            self._canvas.scene().removeItem(item)

    def _places(self, box: GroundBox) -> dict[complex, complex]:
        knob = box.at(1) + box.heading * _TURN_GAP_PX * self._metres_a_pixel()
        return {**{grip: box.at(grip) for grip in _RESIZERS}, TURN: knob}

    def _metres_a_pixel(self) -> float:
        view = self._canvas.mapSettings()
        ends = (self.frame.point(place) for place in (0, 1))
        start, end = (view.layerToMapCoordinates(self._layer, point) for point in ends)
        return float(view.mapUnitsPerPixel() / start.distance(end))

    def _dots(self, icon: QgsRubberBand.IconType, size: int) -> QgsRubberBand:
        dots = QgsRubberBand(self._canvas, Qgis.GeometryType.Point)
        dots.setIcon(icon)
        dots.setIconSize(size)
        dots.setFillColor(QColor("white"))
        dots.setStrokeColor(QColor("black"))
        return dots

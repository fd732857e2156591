"""Boxes that are true rectangles on the ground, whatever the layer's CRS.

A place is a complex number: metres east, and metres north, of a frame's origin.
"""

import cmath
import math
from dataclasses import dataclass, replace

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsGeometry,
    QgsPointXY,
    QgsProject,
    QgsUnitTypes,
)

CORNERS = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)  # in half lengths and half widths from the centre


@dataclass(frozen=True)
class GroundBox:
    centre: complex
    heading: complex  # of length 1, along `length`
    length: float
    width: float

    @classmethod
    def along(cls, start: complex, end: complex, width: float) -> "GroundBox":
        return cls((start + end) / 2, _unit(end - start), abs(end - start), width)

    @classmethod
    def from_side(cls, start: complex, end: complex, opposite: complex) -> "GroundBox":
        """From the two ends of one side, and any place on the opposite side."""
        heading = _unit(end - start)
        across = ((opposite - start) / heading).imag
        shift = heading * 1j * across / 2
        return cls.along(start + shift, end + shift, abs(across))

    @property
    def bearing(self) -> float:
        long_axis = self.heading * (1 if self.length >= self.width else 1j)
        return round(90 - math.degrees(cmath.phase(long_axis)), 1) % 180

    def at(self, grip: complex) -> complex:
        """`grip` is in half lengths and half widths from the centre."""
        return (
            self.centre
            + self.heading * complex(grip.real * self.length, grip.imag * self.width) / 2
        )

    def stretched(self, grip: complex, to: complex) -> "GroundBox":
        """With a corner or the middle of a side pulled `to`, while the opposite one stays."""
        fixed = self.at(-grip)
        span = (to - fixed) / self.heading
        span = complex(span.real * abs(grip.real), span.imag * abs(grip.imag))
        length = abs(span.real) if grip.real else self.length
        width = abs(span.imag) if grip.imag else self.width
        return GroundBox(fixed + self.heading * span / 2, self.heading, length, width)

    def turned_to(self, place: complex) -> "GroundBox":
        return replace(self, heading=_unit(place - self.centre))

    def moved(self, shift: complex) -> "GroundBox":
        return replace(self, centre=self.centre + shift)


class Frame:
    """The flat ground around one point of a layer. With no CRS, a metre is a unit of the layer."""

    def __init__(self, crs: QgsCoordinateReferenceSystem, origin: QgsPointXY) -> None:
        self._origin = origin
        step = QgsUnitTypes.fromUnitToUnitFactor(Qgis.DistanceUnit.Meters, crs.mapUnits())
        ruler = QgsDistanceArea()
        ruler.setSourceCrs(crs, QgsProject.instance().transformContext())
        ruler.setEllipsoid(crs.ellipsoidAcronym() or "NONE")

        def metres_a_unit(end: QgsPointXY) -> complex:
            metres = ruler.convertLengthMeasurement(
                ruler.measureLine(origin, end), Qgis.DistanceUnit.Meters
            )
            return cmath.rect(metres / step, math.pi / 2 - ruler.bearing(origin, end))

        self._x = metres_a_unit(QgsPointXY(origin.x() + step, origin.y()))
        self._y = metres_a_unit(QgsPointXY(origin.x(), origin.y() + step))

    def place(self, point: QgsPointXY) -> complex:
        dx, dy = point.x() - self._origin.x(), point.y() - self._origin.y()
        return complex(dx * self._x + dy * self._y)

    def point(self, place: complex) -> QgsPointXY:
        dx = (place / self._y).imag / (self._x / self._y).imag
        dy = (place / self._x).imag / (self._y / self._x).imag
        return QgsPointXY(self._origin.x() + dx, self._origin.y() + dy)

    def shape(self, box: GroundBox) -> QgsGeometry:
        return QgsGeometry.fromPolygonXY([[self.point(box.at(corner)) for corner in CORNERS]])

    def fitted(self, shape: QgsGeometry) -> GroundBox:
        """The smallest rectangle around a shape."""
        places = (self.place(QgsPointXY(vertex)) for vertex in shape.vertices())
        flat = QgsGeometry.fromMultiPointXY([QgsPointXY(p.real, p.imag) for p in places])
        rectangle, _, degrees, width, length = flat.orientedMinimumBoundingBox()
        centre = rectangle.centroid().asPoint()
        heading = cmath.rect(1, math.radians(90 - degrees))
        return GroundBox(complex(centre.x(), centre.y()), heading, length, width)


def _unit(vector: complex) -> complex:
    return cmath.rect(1, cmath.phase(vector))

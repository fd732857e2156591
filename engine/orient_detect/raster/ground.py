"""Lengths and directions on the ground. Map units say little: Web Mercator's are not metres."""

from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer

from ..boxes import Floats


class Ground:
    def __init__(self, crs: CRS) -> None:
        self._geod = crs.get_geod()
        if self._geod:
            geodetic = crs.geodetic_crs
            assert geodetic is not None
            self._to_angles = Transformer.from_crs(crs, geodetic, always_xy=True)
            # Some French systems count in grads.
            self._degrees_a_unit = np.degrees(geodetic.axis_info[0].unit_conversion_factor)
        self._metres_a_unit = crs.axis_info[0].unit_conversion_factor

    def vectors(self, starts: Floats, ends: Floats) -> Floats:
        """Metres (east, true north) from each map point to its end."""
        if not self._geod:  # a local site grid, which is flat
            return (ends - starts) * self._metres_a_unit
        azimuths, _, metres = self._geod.inv(*self._degrees(starts), *self._degrees(ends))
        turns = np.radians(azimuths)
        return np.column_stack([metres * np.sin(turns), metres * np.cos(turns)])

    def hectares(self, polygons: Any) -> Floats:
        if not self._geod:
            return np.asarray(shapely.area(polygons) * self._metres_a_unit**2 / 1e4)
        angular = shapely.orient_polygons(shapely.transform(polygons, lambda p: self._degrees(p).T))
        square_metres = [self._geod.geometry_area_perimeter(each)[0] for each in angular]
        return np.asarray(np.divide(square_metres, 1e4))

    def _degrees(self, points: Floats) -> Floats:
        angles: Floats = np.array(self._to_angles.transform(*points.T)) * self._degrees_a_unit
        return angles

"""Lengths and directions on the ground. Map units say little: Web Mercator's are not metres."""

import numpy as np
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

    def _degrees(self, points: Floats) -> Floats:
        angles: Floats = np.array(self._to_angles.transform(*points.T)) * self._degrees_a_unit
        return angles

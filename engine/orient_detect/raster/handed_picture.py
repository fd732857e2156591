"""A picture whose pixels QGIS hands over: a web layer, or a format that only its GDAL reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from affine import Affine
from pyproj import CRS

from ..boxes import Bools, Floats, Pixels
from ..imagery import Patch
from ..tiles import Rect
from .picture import applied
from .scale import pixel_steps

Bounds = tuple[float, float, float, float]
Fetch = Callable[[Bounds, tuple[int, int]], Pixels]  # gives (height, width, 4) BGRA

_LEVEL_TOLERANCE = 1.3  # a zoom level this much coarser than wanted saves three tiles in four
_BLANK_SIDE = 128
_ANY_LEVELS = [(2.0**power, 2.0**power) for power in range(-30, 12)]


@dataclass(frozen=True)
class HandedLayer:
    name: str
    key: str  # a hash of the layer's address
    crs: str
    bounds: Bounds
    is_web: bool
    levels: Sequence[tuple[float, float]] = ()  # pixel sizes; none if any will do


class HandedPicture:
    bands: Sequence[int] = ()

    def __init__(
        self, layer: HandedLayer, fetch: Fetch, gsd_m: float | None, near: Floats, on_screen: float
    ) -> None:
        """Of the layer's zoom levels, the coarsest that gives `gsd_m` at the map point `near`.

        With no `gsd_m`, the level nearest to `on_screen` map units a pixel.
        """
        self._layer, self._fetch, self.is_web = layer, fetch, layer.is_web
        self.name = layer.name
        self.crs = CRS.from_user_input(layer.crs) if layer.crs else None
        levels = sorted(map(tuple, layer.levels or _ANY_LEVELS))
        self._use(levels[0] if layer.levels else (on_screen, on_screen))
        wanted = on_screen
        if gsd_m and self.crs:
            steps = pixel_steps(self, applied(~self.to_map, near))
            wanted = self.to_map.a * gsd_m / np.sqrt(abs(np.linalg.det(steps)))
        self._use(max((s for s in levels if s[0] <= wanted * _LEVEL_TOLERANCE), default=levels[0]))

    def read(self, window: Rect, shape: tuple[int, int]) -> Patch:
        (left, top), _, (right, bottom), _ = applied(self.to_map, window.corners()).tolist()
        bgra = self._fetch((left, bottom, right, top), shape)
        valid = bgra[..., 3] > 0  # a tile that failed to load comes as transparent zeros
        if self.is_web:
            valid &= ~_blank_blocks(bgra)
        return Patch(bgra.transpose(2, 0, 1)[2::-1].copy() * valid, valid)

    def coverage(self) -> Sequence[Rect]:
        return [self.extent]

    def identity(self) -> object:
        return self._layer.key, self.to_map

    def names_at(self, points: Floats) -> list[str]:
        return [self.name] * len(points)

    def _use(self, level: Sequence[float]) -> None:
        left, bottom, right, top = self._layer.bounds
        self.to_map = Affine(level[0], 0, left, 0, -level[1], top)
        width, height = round((right - left) / level[0]), round((top - bottom) / level[1])
        self.extent = Rect(0, 0, max(width, 1), max(height, 1))


def _blank_blocks(bgra: Pixels) -> Bools:
    """Servers send tiles of one flat colour where they have no imagery. No photograph is flat."""
    colours = bgra.view(np.uint32)[..., 0]
    rows, columns = (side // _BLANK_SIDE for side in colours.shape)
    whole = np.s_[: rows * _BLANK_SIDE, : columns * _BLANK_SIDE]
    blocks = colours[whole].reshape(rows, _BLANK_SIDE, columns, _BLANK_SIDE)
    is_flat = (blocks == blocks[:, :1, :, :1]).all(axis=(1, 3))
    blank = np.zeros(colours.shape, bool)
    blank[whole] = is_flat.repeat(_BLANK_SIDE, axis=0).repeat(_BLANK_SIDE, axis=1)
    return blank

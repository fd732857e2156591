"""The tile grid.

It is fixed to the image and aligned to the network's coarsest stride, so a pixel falls in the same
cell whatever the tile size or the area. A tile reports only what its core's cells find; the halo
around the core lets those cells see their surroundings.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .boxes import Bools, Floats

ALIGNMENT = 32
HALO = 128


class Rect(NamedTuple):
    """Whole pixels. The right and bottom edges are outside."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return max(self.right - self.left, 0)

    @property
    def height(self) -> int:
        return max(self.bottom - self.top, 0)

    @property
    def is_empty(self) -> bool:
        return self.width * self.height == 0

    def grown(self, margin: int) -> "Rect":
        return Rect(
            self.left - margin, self.top - margin, self.right + margin, self.bottom + margin
        )

    def within(self, other: "Rect") -> "Rect":
        return Rect(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def aligned(self, step: int = ALIGNMENT) -> "Rect":
        """Grown to multiples of `step`."""
        return Rect(*(edge * step for edge in self.reduced(step)))

    def reduced(self, factor: float) -> "Rect":
        """The same ground in pixels that are `factor` times as large."""
        return Rect.bounding(self.corners() / factor)

    def corners(self) -> Floats:
        return np.array(self, float)[[[0, 1], [2, 1], [2, 3], [0, 3]],]

    @staticmethod
    def bounding(points: Floats) -> "Rect":
        return Rect(*map(math.floor, points.min(axis=0)), *map(math.ceil, points.max(axis=0)))

    def holds(self, points: Floats, margin: Floats | float = 0) -> Bools:
        x, y = points[:, 0], points[:, 1]
        is_across = (x >= self.left - margin) & (x < self.right + margin)
        return is_across & (y >= self.top - margin) & (y < self.bottom + margin)


class Tile(NamedTuple):
    core: Rect
    window: Rect  # the core with its halo


def tiles_over(area: Rect, image: Rect, size: int) -> list[Tile]:
    """Tiles, row by row, whose cores cover `area` once."""
    image = image.aligned()
    area = area.aligned().within(image)
    cores = (
        Rect(left, top, right, bottom)
        for top, bottom in _spans(area.top, area.bottom, size)
        for left, right in _spans(area.left, area.right, size)
    )
    return [Tile(core, core.grown(HALO).within(image)) for core in cores]


def _spans(start: int, stop: int, size: int) -> list[tuple[int, int]]:
    size -= size % ALIGNMENT
    cuts = range(start - start % size + size, stop, size)
    return list(pairwise([start, *cuts, stop])) if start < stop else []

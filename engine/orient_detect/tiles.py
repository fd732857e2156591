"""The tile grid.

It is fixed to the image and aligned to the network's coarsest stride, so a pixel falls in the same
cell whatever the tile size or the area. A tile reports only what its core's cells find; the halo
around the core lets those cells see their surroundings.
"""

import math
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

from .boxes import Bools, Floats

ALIGNMENT = 32
HALO = 192  # with 128, one box in sixty changed with the tile size
CENTRE_SLACK = 16  # where a box is owned by its centre, which two tiles place a little differently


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
    def area(self) -> int:
        return self.width * self.height

    @property
    def is_empty(self) -> bool:
        return self.area == 0

    def grown(self, margin: int) -> "Rect":
        return Rect(
            self.left - margin, self.top - margin, self.right + margin, self.bottom + margin
        )

    def within(self, other: "Rect") -> "Rect":
        return Rect(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def joined(self, other: "Rect") -> "Rect":
        return Rect(*map(min, self[:2], other[:2]), *map(max, self[2:], other[2:]))

    def aligned(self, step: int = ALIGNMENT) -> "Rect":
        """Grown to multiples of `step`."""
        return Rect(*(e - e % step for e in self[:2]), *(e + -e % step for e in self[2:]))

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
    square: Rect  # its place in the grid
    core: Rect  # the part of the square that is searched
    window: Rect  # the core with its halo


class Tiling(NamedTuple):
    size: int
    halo: int = HALO
    slack: int = 0  # how far outside its core a tile's candidates may come from


def tiles_over(areas: Iterable[Rect], image: Rect, tiling: Tiling) -> list[Tile]:
    """Tiles, row by row, whose cores cover the areas and do not overlap."""
    image, size = image.aligned(), tiling.size - tiling.size % ALIGNMENT
    cores: dict[Rect, Rect] = {}
    for area in (area.aligned().within(image) for area in areas):
        grid = area.aligned(size)
        tops, lefts = range(grid.top, grid.bottom, size), range(grid.left, grid.right, size)
        for top, left in () if area.is_empty else product(tops, lefts):
            square = Rect(left, top, left + size, top + size)
            core = area.within(square)
            cores[square] = core.joined(cores.get(square, core))
    squares = sorted(cores, key=lambda square: (square.top, square.left))
    return [Tile(s, cores[s], cores[s].grown(tiling.halo).within(image)) for s in squares]

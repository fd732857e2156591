"""Show a network each tile several times, mirrored and rescaled, and average what it finds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .boxes import Detections, Floats, Pixels, normalised
from .merge import suppress_duplicates, thinned
from .runners import Runner
from .tiles import ALIGNMENT, CENTRE_SLACK, Rect, Tile, Tiling
from .voting import averaged, steadied

_LOWEST_VOTE = 0.04  # a fixed floor keeps a box's mean score the same at any usual threshold
_CLEAR_LENGTH = 24  # pixels; the network is less often right about a shorter object


class Look(NamedTuple):
    scale: float
    mirrors: tuple[bool, bool] = (False, False)  # left to right, and top to bottom
    longest: float = math.inf  # in the tile's pixels; on longer boxes it has no say

    def say(self, lengths: Floats) -> Floats:
        """Its weight on boxes this long, which grows with the pixels that it has of them."""
        clarity = np.minimum(lengths * self.scale / _CLEAR_LENGTH, 1)
        return np.where(lengths <= self.longest, clarity**2, 0)

    def halo(self, usual: int) -> int:
        """Enlarged, it is as wide as the usual one."""
        return math.ceil(usual / self.scale / ALIGNMENT) * ALIGNMENT

    def part(self, tile: Tile, halo: int) -> Rect:
        """What it looks at, in the pixels of the tile's window."""
        part = tile.core.grown(self.halo(halo)).within(tile.window)
        return Rect(*np.subtract(part, tile.window[:2] * 2).tolist())

    def of(self, pixels: Pixels, part: Rect) -> Pixels:
        cut = pixels[:, part.top : part.bottom, part.left : part.right]
        planes = [cv2.resize(plane, None, fx=self.scale, fy=self.scale) for plane in cut]
        seen = np.flip(np.array(planes), tuple(2 - axis for axis in (0, 1) if self.mirrors[axis]))
        return np.pad(seen, [(0, 0), *((0, -side % ALIGNMENT) for side in seen.shape[1:])])

    def undone(self, rows: Floats, part: Rect) -> Detections:
        boxes = rows[:, :5] / (*[self.scale] * 4, 1)
        for axis in np.flatnonzero(self.mirrors):
            boxes[:, axis] = (part.width, part.height)[axis] - boxes[:, axis]
            boxes[:, 4] *= -1
        found = Detections(normalised(boxes), rows[:, 5], rows[:, 6].astype(np.int64))
        found = found.moved(*part[:2])
        return steadied(suppress_duplicates(thinned(found)), found)


Looks = tuple[Look, ...]

PLAIN: Looks = (Look(1),)
THOROUGH: Looks = (
    *PLAIN,
    Look(1, (True, True)),
    Look(1.25, (False, True)),
    Look(1.5, (True, False)),
)
CLOSE: Looks = (Look(2, longest=48),)


def tiling_for(looks: Looks, runner: Runner, size: int | None, image: Rect) -> Tiling:
    """Enlarged, a tile is a bit smaller than usual, which leaves memory for its copies."""
    if looks == PLAIN:
        return runner.tiling(size, image)
    closest = max(looks)
    scale = closest.scale + 0.25
    usual, halo, _ = runner.tiling(None, image.aligned().reduced(1 / scale))
    largest = int((usual + 2 * halo) / scale) - 2 * closest.halo(halo)
    return Tiling(min(size or largest, largest), halo, CENTRE_SLACK)


def candidates(
    looks: Looks, runner: Runner, tiles: dict[Tile, Pixels], halo: int, threshold: float
) -> list[Floats]:
    """In the rows that a runner returns."""
    if looks == PLAIN:
        return runner.run(list(tiles.values()), threshold)
    floor = min(threshold, _LOWEST_VOTE)
    by_look = [_opinions(look, runner, tiles, halo, floor) for look in looks]
    results = []
    for index, opinions in enumerate(zip(*by_look, strict=True)):
        found = averaged(opinions, [look.say for look in looks])
        places = np.full(len(found), index), found.boxes[:, :2]
        results.append(np.column_stack([found.boxes, found.scores, found.labels, *places]))
    return results


def _opinions(
    look: Look, runner: Runner, tiles: dict[Tile, Pixels], halo: int, floor: float
) -> Sequence[Detections]:
    parts = [look.part(tile, halo) for tile in tiles]
    outputs = runner.run(list(map(look.of, tiles.values(), parts)), floor)
    return list(map(look.undone, outputs, parts))

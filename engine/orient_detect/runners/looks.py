"""Show a network each tile several times, mirrored and rescaled, and average what it finds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..boxes import Detections, Floats, Pixels, normalised
from ..merge import averaged, suppress_duplicates, thinned
from ..tiles import ALIGNMENT, CENTRE_SLACK, Rect, Tiling
from . import Runner

_LOWEST_VOTE = 0.04  # a fixed floor keeps a box's mean score the same at any usual threshold


class Look(NamedTuple):
    scale: float
    mirrors: tuple[bool, bool] = (False, False)  # left to right, and top to bottom
    longest: float = math.inf  # in the tile's pixels; on longer boxes it has no say

    def of(self, tile: Pixels) -> Pixels:
        planes = [cv2.resize(plane, None, fx=self.scale, fy=self.scale) for plane in tile]
        seen = np.flip(np.array(planes), tuple(2 - axis for axis in (0, 1) if self.mirrors[axis]))
        return np.pad(seen, [(0, 0), *((0, -side % ALIGNMENT) for side in seen.shape[1:])])

    def undone(self, rows: Floats, tile: Pixels) -> Detections:
        boxes = rows[:, :5] / (*[self.scale] * 4, 1)
        for axis in np.flatnonzero(self.mirrors):
            boxes[:, axis] = tile.shape[2 - axis] - boxes[:, axis]
            boxes[:, 4] *= -1
        return Detections(normalised(boxes), rows[:, 5], rows[:, 6].astype(np.int64))


Looks = tuple[Look, ...]

PLAIN: Looks = (Look(1),)
THOROUGH: Looks = (
    *PLAIN,
    Look(1, (True, True)),
    Look(1.25, (False, True)),
    Look(1.5, (True, False)),
)
CLOSE: Looks = (Look(2, longest=48),)


def with_looks(runner: Runner, looks: Looks) -> Runner:
    return runner if looks == PLAIN else _SeveralLooks(runner, looks)


class _SeveralLooks:
    def __init__(self, runner: Runner, looks: Looks) -> None:
        self._runner, self._looks, self.batch_size = runner, looks, runner.batch_size

    def tiling(self, size: int | None, image: Rect) -> Tiling:
        """Enlarged, a tile is a bit smaller than usual, which leaves memory for its copies."""
        scale = max(look.scale for look in self._looks) + 0.25
        usual, halo, _ = self._runner.tiling(None, image.aligned().reduced(1 / scale))
        largest = int((usual + 2 * halo) / scale) - 2 * halo
        return Tiling(min(size or largest, largest), halo, CENTRE_SLACK)

    def run(self, tiles: Sequence[Pixels], threshold: float) -> list[Floats]:
        floor, looks = min(threshold, _LOWEST_VOTE), self._looks
        outputs = [self._runner.run([look.of(tile) for tile in tiles], floor) for look in looks]
        results = []
        for index, tile in enumerate(tiles):
            seen = (
                look.undone(rows[index], tile) for look, rows in zip(looks, outputs, strict=True)
            )
            opinions = [suppress_duplicates(thinned(each)) for each in seen]
            found = averaged(opinions, [look.longest for look in looks])
            places = np.full(len(found), index), found.boxes[:, :2]
            results.append(np.column_stack([found.boxes, found.scores, found.labels, *places]))
        return results

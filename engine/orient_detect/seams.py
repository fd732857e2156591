"""Merge boxes across tile borders while the tiles still arrive."""

from .boxes import Bools, Detections, Floats
from .merge import suppress_duplicates, without_fragments
from .tiles import HALO, Rect

_CONFIDENT = 0.5


class SeamMerger:
    """Holds a box back only while a later tile could find a rival for it.

    Tiles must arrive row by row. What is held is then a thin line across the area, so memory does
    not grow with the number of boxes.
    """

    def __init__(self, earlier: Detections, large_objects: Detections) -> None:
        """`earlier` has the boxes of all other passes, the coarse pass's `large_objects` too."""
        self._held = earlier
        self._wholes = large_objects[large_objects.scores >= _CONFIDENT]

    def add(self, square: Rect, found: Detections, *, is_last: bool) -> Detections:
        """Take in a tile's boxes, and return those that are now final."""
        wholes = self._wholes[square.holds(self._wholes.boxes, _reach(self._wholes.boxes))]
        is_near = square.holds(self._held.boxes, _reach(self._held.boxes))
        rivals = Detections.joined([self._held[is_near], without_fragments(found, wholes)])
        held = Detections.joined([self._held[~is_near], suppress_duplicates(rivals)])
        is_final = is_behind(held.boxes, square) | is_last
        self._held = held[~is_final]
        return held[is_final]


def is_behind(boxes: Floats, square: Rect) -> Bools:
    """Which boxes no tile after this one can find a rival for."""
    right, bottom = boxes[:, :2].T + _reach(boxes)
    behind: Bools = (bottom < square.top) | ((right < square.right) & (bottom < square.bottom))
    return behind


def _reach(boxes: Floats) -> Floats:
    """How far from a box's centre the cell that finds a rival can lie."""
    return boxes[:, 2] + HALO

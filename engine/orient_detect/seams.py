"""Merge boxes across tile borders while the tiles still arrive."""

from .boxes import Detections, Floats
from .merge import suppress_duplicates, without_fragments
from .tiles import HALO, Rect

_CONFIDENT = 0.5


class SeamMerger:
    """Holds a box back only while a later tile could find a rival for it.

    Tiles must arrive row by row. What is held is then a thin line across the area, so memory does
    not grow with the number of boxes.
    """

    def __init__(self, earlier: Detections, large_objects: Detections, last_core: Rect) -> None:
        """`earlier` has the boxes of all other passes, the coarse pass's `large_objects` too."""
        self._held = earlier
        self._wholes = large_objects[large_objects.scores >= _CONFIDENT]
        self._last_core = last_core

    def add(self, core: Rect, found: Detections) -> Detections:
        """Take in a tile's boxes, and return those that are now final."""
        wholes = self._wholes[core.holds(self._wholes.boxes, _reach(self._wholes))]
        is_near = core.holds(self._held.boxes, _reach(self._held))
        rivals = Detections.joined([self._held[is_near], without_fragments(found, wholes)])
        held = Detections.joined([self._held[~is_near], suppress_duplicates(rivals)])

        right, bottom = held.boxes[:, :2].T + _reach(held)
        is_clear_of_row = (right < core.right) | (core.right == self._last_core.right)
        is_clear_below = (bottom < core.bottom) | (core.bottom == self._last_core.bottom)
        is_final = (bottom < core.top) | (is_clear_of_row & is_clear_below)
        self._held = held[~is_final]
        return held[is_final]


def _reach(found: Detections) -> Floats:
    """How far from a box's centre the cell that finds a rival can lie."""
    return found.boxes[:, 2] + HALO

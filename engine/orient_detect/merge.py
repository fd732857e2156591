"""Rotated non-maximum suppression: of the boxes that claim one object, the best stays."""

import numpy as np

from .boxes import Bools, Detections, Floats, Ints
from .neighbours import close_pairs, pairs_between
from .overlap import shared_area

SAME_CLASS_IOU = 0.3
_OTHER_CLASS_IOU = 0.65  # above a pitch's overlap with the running track around it
_FRAGMENT_SHARE_INSIDE = 0.7
_FRAGMENT_WIDTH_SHARE = 0.5
_FRAGMENT_LENGTH_SHARE = 0.7
_SMALLEST_GROUP = 2048
_PAIRS_AT_ONCE = 8192  # keeps the overlap's temporary arrays in the processor's cache


def suppress_duplicates(found: Detections) -> Detections:
    """The boxes that greedy suppression keeps, best first."""
    found = found[np.argsort(-found.scores, kind="stable")]
    # At a low threshold every cell is a candidate, and all their pairs would not fit in memory. So
    # they are taken in groups, and most fall to a box of an earlier group.
    kept, start = Detections.joined(), 0
    while start < len(found):
        stop = start + max(_SMALLEST_GROUP, 2 * len(kept))
        group, start = found[start:stop], stop
        kept = Detections.joined([kept, _survivors(group[~has_rival(group, kept)])])
    return kept


def thinned(found: Detections) -> Detections:
    """The best of each group of candidates that are plainly one box, at a fraction of the cost.

    They share a class, a size and a small square of a grid. Its side is a power of two up to the
    tiles' alignment, so the squares are the same in every tiling.
    """
    found = found[np.argsort(-found.scores, kind="stable")]
    x, y, length, width, _ = found.boxes.T
    level = np.clip(np.log2(np.fmax(width, 1) / 2), 0, 5).astype(np.int64)
    keys = found.labels.astype(np.int64)
    for part, span in (
        (level, 8),
        (np.log2(length + 1), 32),
        (x / 2**level, 2**14),
        (y / 2**level, 2**14),
    ):
        keys = keys * span + np.floor(part).astype(np.int64) % span
    return found[np.unique(keys, return_index=True)[1]]


def _survivors(found: Detections) -> Detections:
    """`found` is sorted, best first."""
    longer, shorter = close_pairs(found.boxes)
    better, worse = np.minimum(longer, shorter), np.maximum(longer, shorter)
    kept, undecided = np.zeros(len(found), bool), np.ones(len(found), bool)
    # Each round keeps the boxes that have no better neighbour left. Overlap is then measured only
    # against kept boxes, not between all of an object's many candidates.
    while undecided.any():
        leading = undecided.copy()
        leading[worse] = False
        kept |= leading
        undecided &= ~leading
        judged = leading[better]
        winners, rivals = better[judged], worse[judged]
        undecided[rivals[_same_object(found, winners, rivals)]] = False
        still_open = undecided[better] & undecided[worse]
        better, worse = better[still_open], worse[still_open]
    return found[kept]


def _same_object(found: Detections, first: Ints, second: Ints) -> Bools:
    same = np.empty(len(first), bool)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        rows = slice(start, start + _PAIRS_AT_ONCE)
        a, b = found[first[rows]], found[second[rows]]
        shared = shared_area(a.boxes, b.boxes)
        union = a.boxes[:, 2] * a.boxes[:, 3] + b.boxes[:, 2] * b.boxes[:, 3] - shared
        is_part = _is_fragment(a.boxes, b.boxes, shared) | _is_fragment(b.boxes, a.boxes, shared)
        same[rows] = np.where(
            a.labels == b.labels,
            (shared > SAME_CLASS_IOU * union) | is_part,
            shared > _OTHER_CLASS_IOU * union,
        )
    return same


def _is_fragment(part: Floats, whole: Floats, shared: Floats) -> Bools:
    """A piece of a ship is about as wide as the ship. A boat beside a pontoon is far narrower."""
    is_inside = shared > _FRAGMENT_SHARE_INSIDE * part[:, 2] * part[:, 3]
    return is_inside & (part[:, 3] > _FRAGMENT_WIDTH_SHARE * whole[:, 3])


def has_rival(found: Detections, others: Detections) -> Bools:
    """Which of `found` claim the same object as one of `others`."""
    rows, other_rows = pairs_between(found.boxes, others.boxes)
    is_same = _same_object(Detections.joined([found, others]), rows, len(found) + other_rows)
    return np.isin(np.arange(len(found)), rows[is_same])


def without_fragments(found: Detections, wholes: Detections) -> Detections:
    """`found`, less the clearly shorter pieces of a whole box of their own class."""
    rows, whole_rows = pairs_between(found.boxes, wholes.boxes)
    part, whole = found[rows], wholes[whole_rows]
    is_fragment = (
        (whole.labels == part.labels)
        & (part.boxes[:, 2] < _FRAGMENT_LENGTH_SHARE * whole.boxes[:, 2])
        & _is_fragment(part.boxes, whole.boxes, shared_area(whole.boxes, part.boxes))
    )
    return found[np.setdiff1d(np.arange(len(found)), rows[is_fragment])]

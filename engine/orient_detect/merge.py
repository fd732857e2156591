"""Rotated non-maximum suppression: of the boxes that claim one object, the best stays."""

from collections.abc import Callable, Sequence

import numpy as np

from .boxes import Bools, Detections, Floats, Ints, half_extents, normalised
from .overlap import iou, shared_area

_SAME_CLASS_IOU = 0.3
_OTHER_CLASS_IOU = 0.65  # above a pitch's overlap with the running track around it
_FRAGMENT_SHARE_INSIDE = 0.7
_FRAGMENT_WIDTH_SHARE = 0.5
_FRAGMENT_LENGTH_SHARE = 0.7
_SEARCH_FACTOR = 1.2  # a rival's centre lies within the longer box, grown by this much
_STRIP_HEIGHT = 16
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


def averaged(
    opinions: Sequence[Detections], says: Sequence[Callable[[Floats], Floats]]
) -> Detections:
    """One box for each object, with the mean score. An opinion that lacks it counts as zero.

    `says` gives each opinion's weight for boxes of some lengths. At zero it adds no box either.
    """
    weighed = list(zip(opinions, says, strict=True))
    best = suppress_duplicates(Detections.joined([o[say(o.boxes[:, 2]) > 0] for o, say in weighed]))
    scores, voters, shifts = np.zeros(len(best)), np.zeros(len(best)), np.zeros((len(best), 5))
    for opinion, say in weighed:
        weights = say(best.boxes[:, 2])
        voters += weights
        rows, votes = _closest_of_class(best, opinion)
        # Two near-squares can differ by a quarter turn and still be the same box.
        quarters = np.round((votes.boxes[:, 4] - best.boxes[rows, 4]) / (np.pi / 2))
        boxes = np.where(quarters[:, None] % 2, votes.boxes[:, [0, 1, 3, 2, 4]], votes.boxes)
        boxes[:, 4] -= quarters * np.pi / 2
        shares = weights[rows] * votes.scores
        scores[rows] += shares
        shifts[rows] += shares[:, None] * (boxes - best.boxes[rows])
    boxes = normalised(best.boxes + shifts / np.fmax(scores, 1e-9)[:, None])
    return Detections(boxes, scores / voters, best.labels)


def _closest_of_class(found: Detections, others: Detections) -> tuple[Ints, Detections]:
    """The rows of `found` that one of `others` agrees with, and the one that does so best."""
    rows, other_rows = pairs_between(found.boxes, others.boxes)
    a, b = found[rows], others[other_rows]
    overlaps = iou(a.boxes, b.boxes)
    agreeing = np.flatnonzero((a.labels == b.labels) & (overlaps > _SAME_CLASS_IOU))
    agreeing = agreeing[np.argsort(-overlaps[agreeing], kind="stable")]
    rows, firsts = np.unique(rows[agreeing], return_index=True)
    return rows, b[agreeing[firsts]]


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


def close_pairs(boxes: Floats) -> tuple[Ints, Ints]:
    """Each pair, once, in which the shorter box's centre is in or close to the longer box."""
    ranks = np.argsort(np.argsort(boxes[:, 2]))
    return _centres_near(boxes, boxes, ranks, ranks)


def pairs_between(first: Floats, second: Floats) -> tuple[Ints, Ints]:
    """The close pairs that have one box in each array, as rows of the two."""
    ranks = np.split(np.argsort(np.argsort(np.append(first[:, 2], second[:, 2]))), [len(first)])
    forth, back = _centres_near(first, second, *ranks), _centres_near(second, first, *ranks[::-1])
    return np.append(forth[0], back[1]), np.append(forth[1], back[0])


def _centres_near(
    boxes: Floats, others: Floats, ranks: Ints, other_ranks: Ints
) -> tuple[Ints, Ints]:
    """For each box, the others of lower rank whose centres are near it.

    The centres are sorted into horizontal strips, so time follows the number of boxes and pairs.
    """
    if len(boxes) == 0 or len(others) == 0:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    reach = _SEARCH_FACTOR * half_extents(boxes)
    origin = np.minimum((boxes[:, :2] - reach).min(axis=0), others[:, :2].min(axis=0))
    (x, y), (other_x, other_y) = (boxes[:, :2] - origin).T, (others[:, :2] - origin).T
    strip_length = max((x + reach[:, 0]).max(), other_x.max()) + 1
    keys = other_y // _STRIP_HEIGHT * strip_length + other_x
    order = np.argsort(keys)
    first_strips, last_strips = ((y + sign * reach[:, 1]) // _STRIP_HEIGHT for sign in (-1, 1))
    owners, strips = _ranges(first_strips.astype(np.int64), last_strips.astype(np.int64) + 1)
    middles = strips * strip_length + x[owners]
    starts, stops = np.searchsorted(keys[order], middles + np.outer([-1, 1], reach[owners, 0]))
    queries, places = _ranges(starts, stops)
    rows, near = owners[queries], order[places]

    is_lower = other_ranks[near] < ranks[rows]
    rows, near = rows[is_lower], near[is_lower]
    cos, sin = np.cos(boxes[:, 4])[rows], np.sin(boxes[:, 4])[rows]
    across = np.abs((other_y[near] - y[rows]) * cos - (other_x[near] - x[rows]) * sin)
    is_close = across <= _SEARCH_FACTOR / 2 * np.maximum(boxes[:, 3][rows], others[:, 3][near])
    return rows[is_close], near[is_close]


def _ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Every integer of every range, with the index of its range."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(lengths))[owners]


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
            (shared > _SAME_CLASS_IOU * union) | is_part,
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

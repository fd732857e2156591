"""Find the pairs of boxes that are close enough to be one object, without trying every pair."""

import numpy as np

from .boxes import Floats, Ints, half_extents

_SEARCH_FACTOR = 1.2  # a rival's centre lies within the longer box, grown by this much
_STRIP_HEIGHT = 16


def close_pairs(boxes: Floats) -> tuple[Ints, Ints]:
    """Each pair, once, in which the shorter box's centre is in or close to the longer box."""
    ranks = np.argsort(np.argsort(boxes[:, 2]))
    return _centres_near(boxes, boxes, ranks, ranks)


def pairs_between(first: Floats, second: Floats) -> tuple[Ints, Ints]:
    """The close pairs that have one box in each array, as rows of the two."""
    ranks = np.split(np.argsort(np.argsort(np.append(first[:, 2], second[:, 2]))), [len(first)])
    forth, back = _centres_near(first, second, *ranks), _centres_near(second, first, *ranks[::-1])
    return np.append(forth[0], back[1]), np.append(forth[1], back[0])


def centres_in(boxes: Floats, others: Floats) -> tuple[Ints, Ints]:
    """The pairs in which the centre of one of `others` is in or close to one of `boxes`."""
    return _centres_near(boxes, others, np.ones(len(boxes), int), np.zeros(len(others), int))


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

"""Average the several boxes that a network gives for one object."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .boxes import Detections, Floats, Ints, normalised
from .merge import SAME_CLASS_IOU, suppress_duplicates
from .neighbours import centres_in, pairs_between
from .overlap import iou

RUNNER_UP_SHARE = 0.75  # of the winner's score; a candidate with less has no vote
_LEAST_IOU = 0.6  # with less, boxes in a tight row of lorries pull on each other
_MIDDLE = (1, 1, 0.25, 0.25, 1)  # the part of a box in which its voters' centres lie


def steadied(winners: Detections, candidates: Detections) -> Detections:
    """Each winner's box becomes the mean of its own and its runners-up's. Scores stay.

    Several cells find an object, and rounding can decide which of them wins. Their mean moves far
    less when it does, and is closer to the object.
    """
    rows, near = centres_in(winners.boxes * _MIDDLE, candidates.boxes)
    # A far better candidate that did not win belongs to a neighbour.
    scores = candidates.scores[near], winners.scores[rows]
    margins = np.minimum(*scores) - RUNNER_UP_SHARE * np.maximum(*scores)
    may_vote = (margins > 0) & (candidates.labels[near] == winners.labels[rows])
    rows, votes = rows[may_vote], candidates.boxes[near[may_vote]]
    weights = margins[may_vote] * np.fmax(iou(winners.boxes[rows], votes) - _LEAST_IOU, 0)
    return replace(winners, boxes=_means(winners.boxes, rows, votes, weights))


def averaged(
    opinions: Sequence[Detections], says: Sequence[Callable[[Floats], Floats]]
) -> Detections:
    """One box for each object, with the mean score. An opinion that lacks it counts as zero.

    `says` gives each opinion's weight for boxes of some lengths. At zero it adds no box either.
    """
    weighed = list(zip(opinions, says, strict=True))
    best = suppress_duplicates(Detections.joined([o[say(o.boxes[:, 2]) > 0] for o, say in weighed]))
    voters, ballots = np.zeros(len(best)), []
    for opinion, say in weighed:
        weights = say(best.boxes[:, 2])
        voters += weights
        rows, votes = _closest_of_class(best, opinion)
        ballots.append((rows, votes.boxes, weights[rows] * votes.scores))
    rows, boxes, shares = map(np.concatenate, zip(*ballots, strict=True))
    scores = np.bincount(rows, shares, len(best)) / voters
    return Detections(_means(best.boxes, rows, boxes, shares), scores, best.labels)


def _means(boxes: Floats, rows: Ints, votes: Floats, weights: Floats) -> Floats:
    """Each of `boxes` becomes the weighted mean of the votes for its row, if it has any."""
    pulls = weights * _differences(votes, boxes[rows]).T
    totals, *shifts = (np.bincount(rows, each, len(boxes)) for each in (weights, *pulls))
    return normalised(boxes + (shifts / np.fmax(totals, 1e-9)).T)


def _closest_of_class(found: Detections, others: Detections) -> tuple[Ints, Detections]:
    """The rows of `found` that one of `others` agrees with, and the one that does so best."""
    rows, other_rows = pairs_between(found.boxes, others.boxes)
    a, b = found[rows], others[other_rows]
    overlaps = iou(a.boxes, b.boxes)
    agreeing = np.flatnonzero((a.labels == b.labels) & (overlaps > SAME_CLASS_IOU))
    agreeing = agreeing[np.argsort(-overlaps[agreeing], kind="stable")]
    rows, firsts = np.unique(rows[agreeing], return_index=True)
    return rows, b[agreeing[firsts]]


def _differences(boxes: Floats, origins: Floats) -> Floats:
    """Two near-squares can differ by a quarter turn and still be the same box."""
    quarters = np.round((boxes[:, 4] - origins[:, 4]) / (np.pi / 2))
    turned = np.where(quarters[:, None] % 2, boxes[:, [0, 1, 3, 2, 4]], boxes)
    turned[:, 4] -= quarters * np.pi / 2
    return turned - origins

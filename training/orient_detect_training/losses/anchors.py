"""MGAR's anchors: fit them to the labels, and choose the slots that learn each object."""

import torch
from torch import Tensor

from orient_detect.boxes import Floats, Ints
from orient_detect.networks.mgar import ANCHORS, MgarHead
from orient_detect.networks.necks import STRIDES

from ..feed.batch import Batch
from .pairs import Pairs, first_slots, ranks_within

_LEAST_SHAPE_IOU = 0.45
_ROUNDS = 50


def fitted_anchors(boxes: Floats, labels: Ints) -> Tensor:
    """k-means on (length, width) with overlap as the likeness, smallest anchors first.

    Rare classes weigh more, or nearly every anchor would be the size of a car.
    """
    sides = torch.from_numpy(boxes[:, 2:4]).float()
    classes = torch.from_numpy(labels)
    weights = classes.bincount()[classes].float().rsqrt()
    count, order = len(STRIDES) * ANCHORS, sides.prod(1).argsort()
    shares = weights[order].cumsum(0) / weights.sum()
    anchors = sides[order[torch.searchsorted(shares, (torch.arange(count) + 0.5) / count)]]
    for _ in range(_ROUNDS):
        nearest = _shape_iou(sides, anchors).argmax(1)
        totals = nearest.bincount(weights, count)[:, None]
        sums = torch.zeros(count, 2).index_add_(0, nearest, sides.log() * weights[:, None])
        anchors = (sums / totals).exp().where(totals > 0, anchors)
    return anchors[anchors.prod(1).argsort()].view(len(STRIDES), ANCHORS, 2)


def anchor_pairs(head: MgarHead, batch: Batch) -> Pairs:
    """Every anchor of a like shape, and always the best, at the three points nearest the centre.

    A slot that several boxes take goes to the nearest.
    """
    likeness = _shape_iou(batch.boxes[:, 2:4], head.anchors.flatten(0, 1))
    fits = (likeness >= _LEAST_SHAPE_IOU) | (likeness == likeness.amax(1, keepdim=True))
    boxes, anchors = (fits & ~batch.ignored[:, None]).nonzero().repeat(3, 1).unbind(1)
    levels, side, size = anchors // ANCHORS, head.points_a_side, batch.pixels.shape[-1]
    cells_a_side = size // boxes.new_tensor(STRIDES)

    centres = batch.boxes[boxes, :2] * (cells_a_side[levels, None] * side / size)
    steps = boxes.new_tensor([[0, 0], [1, 0], [0, 1]]).repeat_interleave(len(boxes) // 3, 0)
    points = centres.floor().long() + steps * torch.where(centres % 1 < 0.5, -1, 1)
    is_inside = ((points >= 0) & (points < cells_a_side[levels, None] * side)).all(1)

    slots = first_slots(head, batch, boxes, levels, points) + anchors % ANCHORS
    pairs = Pairs(boxes, slots).picked(is_inside)
    distances = (points + 0.5 - centres).square().sum(1)[is_inside]
    return pairs.picked(ranks_within(pairs.slots, distances) == 0)


def _shape_iou(sides: Tensor, anchors: Tensor) -> Tensor:
    shared = torch.minimum(sides[:, None], anchors).prod(2)
    return shared / (sides.prod(1, keepdim=True) + anchors.prod(1) - shared)

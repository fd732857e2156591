"""VODet's loss: L1 on the box, BCE on the rest and, unless as published, exact overlap."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from orient_detect.networks.head import Cells, Head, Predictions
from orient_detect.networks.vector_coding import (
    atv_encode,
    encode_first_side,
    sides_swapped,
    vta_decode,
)
from orient_detect.overlap import iou

from ..datasets.labels import is_squarish
from ..feed.batch import Batch
from .pairs import Background, Pairs, summed_loss

_OVERLAP_WEIGHT = 4.0
_QUADRANT_WEIGHT = 0.25

_bce = partial(binary_cross_entropy_with_logits, reduction="none")


def vodet_loss(
    head: Head,
    cells: Cells,
    batch: Batch,
    positives: Pairs,
    background: Background,
    *,
    as_published: bool,
) -> Tensor:
    truth, predicted = batch.boxes[positives.boxes], head.predict_slots(cells, positives.slots)
    if as_published:
        strides = cells.grid[positives.slots // head.slots % len(cells.grid), 2]
        box_losses, overlaps = _coding_loss(predicted, *atv_encode(truth), strides, 1), None
    else:
        box_losses = box_loss(predicted, truth)
        overlaps = iou(truth, head.boxes(predicted).detach(), torch)
    classes = one_hot(batch.labels[positives.boxes], predicted.classes.shape[1])
    losses = box_losses + _bce(predicted.classes, classes.float()).sum(1)
    return summed_loss(
        head,
        cells,
        batch,
        positives,
        background,
        slot_losses=losses,
        overlaps=overlaps,
        object_loss=_bce,
    )


def box_loss(predicted: Predictions, truth: Tensor) -> Tensor:
    """A square has two long sides, and L1 would settle between them, 45 degrees off.

    So a near-square is scored against the nearer of its two codings.
    """
    size = (truth[:, 2] * truth[:, 3]).sqrt()
    by_long, by_short = atv_encode(truth), encode_first_side(sides_swapped(truth))
    long_loss, short_loss = (
        _coding_loss(predicted, *coding, size, _QUADRANT_WEIGHT) for coding in (by_long, by_short)
    )
    use_short = is_squarish(truth) & (short_loss < long_loss)
    boxes = vta_decode(predicted.geometry, by_short[1].where(use_short, by_long[1]))
    return short_loss.where(use_short, long_loss) + _OVERLAP_WEIGHT * (1 - iou(truth, boxes, torch))


def _coding_loss(
    predicted: Predictions, vectors: Tensor, quadrants: Tensor, unit: Tensor, quadrant_weight: float
) -> Tensor:
    distance = (predicted.geometry - vectors).abs().sum(1) / unit
    quadrant_loss = _bce(predicted.angle_logits, one_hot(quadrants, 2).float()).sum(1)
    return distance + quadrant_weight * quadrant_loss

"""MGAR's loss: GIoU, focal objectness, cross-entropy on class and angle, and IFL.

Unless as published, it adds exact overlap, and slots are chosen by how well they already fit. The
few at a lorry's very centre are hard to single out, and their untaught neighbours give false boxes.
"""

import math
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as bce
from torch.nn.functional import cross_entropy, smooth_l1_loss
from torchvision.ops import generalized_box_iou_loss

from orient_detect.networks.angle_codings import AngleCoding, MultiGrained
from orient_detect.networks.head import Cells
from orient_detect.networks.mgar import MgarHead
from orient_detect.overlap import iou

from ..feed.batch import Batch
from .adacfps import adacfps
from .anchors import anchor_pairs
from .pairs import Background, summed_loss


class _Weights(NamedTuple):
    box: float
    objectness: float
    classes: float
    bins: float
    remainder: float
    overlap: float


_PUBLISHED_WEIGHTS = _Weights(2, 2, 5, 2, 0.5, 0)
_MEASURED_WEIGHTS = _Weights(4, 8, 2, 2, 0.5, 8)  # a light network learns much faster with these
_LEAST_IOU = 0.01


def mgar_loss(
    head: MgarHead, cells: Cells, batch: Batch, background: Background, as_published: bool
) -> Tensor:
    weights = _PUBLISHED_WEIGHTS if as_published else _MEASURED_WEIGHTS
    positives = anchor_pairs(head, batch) if as_published else adacfps(head, cells, batch)
    truth, predicted = batch.boxes[positives.boxes], head.predict_slots(cells, positives.slots)
    overlaps = iou(truth, head.boxes(predicted).detach(), torch)
    shares, remainders = head.coding.encode(truth[:, 4].rad2deg() % 180)
    own_remainders = head.coding.used(shares, predicted.geometry[:, 4:])
    labels = batch.labels[positives.boxes]
    in_true_bin = head.boxes(predicted._replace(angle_logits=shares))
    losses = (
        weights.box * _giou_loss(predicted.geometry, truth, along_truth=not as_published)
        + weights.classes * cross_entropy(predicted.classes, labels, reduction="none")
        + weights.bins * _bin_loss(head.coding, predicted.angle_logits, shares)
        + weights.remainder * ifl(head.coding, own_remainders, remainders, overlaps)
        + weights.overlap * (1 - iou(truth, in_true_bin, torch))
    )
    return summed_loss(
        head,
        cells,
        batch,
        positives,
        background,
        slot_losses=losses,
        overlaps=None if as_published else overlaps,
        object_loss=partial(_focal_loss, weight=weights.objectness, as_published=as_published),
    )


def ifl(coding: AngleCoding, predicted: Tensor, wanted: Tensor, overlaps: Tensor) -> Tensor:
    """Smooth L1 on the root of the remainder in degrees, weighted up where the box fits badly."""
    unit = math.sqrt(coding.bin_width)
    errors = smooth_l1_loss(unit * predicted, unit * wanted, reduction="none").sum(1)
    return errors * (overlaps.clamp(min=_LEAST_IOU).log().abs() + 1)


def _giou_loss(predicted: Tensor, truth: Tensor, *, along_truth: bool) -> Tensor:
    """On (x, y, length, width) as if upright.

    The paper measures the centre's error along the image's axes, which is hard on a ship that
    points north for an error along its length. `along_truth` measures it along the ship's.
    """
    dx, dy = (predicted[:, :2] - truth[:, :2]).unbind(1)
    if along_truth:
        cos, sin = truth[:, 4].cos(), truth[:, 4].sin()
        dx, dy = dx * cos + dy * sin, dy * cos - dx * sin
    offsets, halves, true_halves = (
        torch.stack([dx, dy], 1),
        predicted[:, 2:4] / 2,
        truth[:, 2:4] / 2,
    )
    loss: Tensor = generalized_box_iou_loss(
        torch.cat([offsets - halves, offsets + halves], 1),
        torch.cat([-true_halves, true_halves], 1),
    )
    return loss


def _bin_loss(coding: AngleCoding, logits: Tensor, shares: Tensor) -> Tensor:
    if isinstance(coding, MultiGrained):
        return cross_entropy(logits, shares, reduction="none")
    # CSL's 180 logits and DCL's few are each a yes or no. The root evens out their gradients.
    return bce(logits, shares, reduction="none").sum(1) / math.sqrt(coding.logit_count)


def _focal_loss(logits: Tensor, wanted: Tensor, *, weight: float, as_published: bool) -> Tensor:
    """With gamma 2. Unless as published, only background is damped, since objects are scarce."""
    focus = (logits.sigmoid() - wanted).square()
    if not as_published:
        focus = torch.where(wanted > 0, 1, 2 * focus)
    return weight * focus * bce(logits, wanted, reduction="none")

"""VODet's loss: the paper's L1 and BCE terms, and exact overlap."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as bce
from torch.nn.functional import one_hot, softplus

from orient_detect.networks.vector_coding import (
    atv_encode,
    encode_first_side,
    sides_swapped,
    vta_decode,
)
from orient_detect.networks.vodet import POINTS, Cells, Predictions, VODetHead
from orient_detect.overlap import iou

from .adacfps import Pairs, coarse_pairs, fine_choice, kld_loss
from .crops import Batch

_SQUARISH = 1.3
_USUAL_CROWD = 20
_CROWD_POWER = 0.5
_OBJ = True
_L1_WEIGHT = 1.0
_OVERLAP_WEIGHT = 3.0
_QUADRANT_WEIGHT = 0.5


def vodet_loss(head: VODetHead, cells: Cells, batch: Batch) -> Tensor:
    positives, unknown_points = _assign(head, cells, batch)
    truth = batch.boxes[positives.boxes]
    predicted = _predictions_at(head, cells, positives.points)

    coding_loss, quadrants = _coding_loss(predicted, truth)
    overlap = iou(truth, vta_decode(predicted.vectors, quadrants), torch)
    classes = one_hot(batch.labels[positives.boxes], predicted.classes.shape[1])
    class_loss = bce(predicted.classes, classes.float(), reduction="none").sum(1)
    says = _says(batch)[positives.boxes]

    # Objectness learns how well the point's box fits, so that merging keeps the best box.
    objectness = cells.objectness.flatten()
    wanted, weights = torch.zeros_like(objectness), torch.ones_like(objectness)
    wanted[positives.points] = iou(truth, predicted.boxes().detach(), torch).clamp(0.1, 1)
    weights[unknown_points] = 0
    weights[positives.points] = says if _OBJ else 1
    object_loss = bce(objectness, wanted, weights, reduction="sum")

    point_loss = (says * (coding_loss + _OVERLAP_WEIGHT * (1 - overlap) + class_loss)).sum()
    # The floor keeps a batch of plain background from taking an outsized step.
    return (point_loss + object_loss) / says.sum().clamp(min=8 * len(batch.pixels))


def _says(batch: Batch) -> Tensor:
    """Each box's weight. A full car park must not drown out the two courts in the next crop."""
    groups = batch.labels * len(batch.pixels) + batch.images
    crowds = torch.bincount(groups, (~batch.ignored).float())[groups].clamp(min=1)
    return (crowds / _USUAL_CROWD) ** -_CROWD_POWER


@torch.no_grad()
def _assign(head: VODetHead, cells: Cells, batch: Batch) -> tuple[Pairs, Tensor]:
    """The positive pairs and the points on ignored boxes, with points numbered across the batch."""
    points = head.points(cells.grid).flatten(0, 1)
    spacings = cells.grid[:, 2].repeat_interleave(POINTS) / 2
    parts = []
    for image in range(len(batch.pixels)):
        members = (batch.images == image).nonzero()[:, 0]
        found = coarse_pairs(batch.boxes[members], points, spacings)
        parts.append(torch.stack([members[found.boxes], found.points + image * len(points)]))
    everything = torch.cat(parts, dim=1)
    is_ignored = batch.ignored[everything[0]]
    coarse = Pairs(*everything[:, ~is_ignored])

    predicted = _predictions_at(head, cells, coarse.points)
    objectness = cells.objectness.flatten()[coarse.points, None]
    scores = (predicted.classes.sigmoid() * objectness.sigmoid()).sqrt()
    classes = one_hot(batch.labels[coarse.boxes], scores.shape[1])
    class_cost = -torch.where(classes > 0, scores, 1 - scores).clamp(min=1e-9).log().sum(1)
    chosen = fine_choice(coarse, kld_loss(predicted.boxes(), batch.boxes[coarse.boxes]), class_cost)
    return Pairs(coarse.boxes[chosen], coarse.points[chosen]), everything[1, is_ignored]


def _predictions_at(head: VODetHead, cells: Cells, points: Tensor) -> Predictions:
    places, inverse = (points // POINTS).unique(return_inverse=True)
    predicted = head.predict(
        cells.features.flatten(0, 1).index_select(0, places), cells.grid[places % len(cells.grid)]
    )
    rows = inverse * POINTS + points % POINTS
    return Predictions(*(output.index_select(0, rows) for output in predicted))


def _coding_loss(predicted: Predictions, truth: Tensor) -> tuple[Tensor, Tensor]:
    """L1 on the vector plus BCE on the quadrant, and the quadrant that was asked for.

    A square has two long sides, and L1 would settle between them, 45 degrees off. So a near-square
    is scored against the nearer of its two codings.
    """
    size = (truth[:, 2] * truth[:, 3]).sqrt()

    def loss_against(vectors: Tensor, quadrants: Tensor) -> Tensor:
        distance = (predicted.vectors - vectors).abs().sum(1) / size
        signs = 1 - 2 * one_hot(quadrants, 2)
        return _L1_WEIGHT * distance + _QUADRANT_WEIGHT * softplus(
            signs * predicted.quadrants
        ).mean(1)

    by_long, by_short = atv_encode(truth), encode_first_side(sides_swapped(truth))
    long_loss, short_loss = loss_against(*by_long), loss_against(*by_short)
    use_short = (truth[:, 2] < _SQUARISH * truth[:, 3]) & (short_loss < long_loss)
    return short_loss.where(use_short, long_loss), by_short[1].where(use_short, by_long[1])

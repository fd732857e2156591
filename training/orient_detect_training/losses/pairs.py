"""Pairs of labelled boxes and slots, and the sum of their losses. Both heads use these."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from orient_detect.networks.head import Cells, Head

from ..feed.batch import Batch

_CENTRE_RADIUS = 1.5  # in point spacings
_USUAL_CROWD = 20
_FEWEST_POSITIVES_AN_IMAGE = 8


class Pairs(NamedTuple):
    boxes: Tensor  # indices into the batch's boxes
    slots: Tensor  # numbered across the batch

    def picked(self, rows: Tensor) -> "Pairs":
        return Pairs(self.boxes[rows], self.slots[rows])


class Background(NamedTuple):
    """The objectness that each slot learns if it has no label, and how much that weighs."""

    wanted: Tensor
    weights: Tensor

    @classmethod
    def everywhere(cls, cells: Cells) -> "Background":
        logits = cells.objectness.detach().flatten()
        return cls(torch.zeros_like(logits), torch.ones_like(logits))


def pairs_on_boxes(head: Head, cells: Cells, batch: Batch, wanted: Tensor) -> Pairs:
    """The slots in each wanted box's inscribed ellipse or near its centre, so none goes without."""
    points = head.points(cells.grid).flatten(0, 1)
    radii = _CENTRE_RADIUS * cells.grid[:, 2].repeat_interleave(head.slots) / head.points_a_side
    members = wanted.nonzero()[:, 0]
    parts = [members.new_empty(2, 0)]
    for chunk in members.split(max(2**17 // len(points), 8)):  # small enough to stay in the cache
        x, y, length, width, angle = batch.boxes[chunk, :, None].unbind(1)
        dx, dy = points[:, 0] - x, points[:, 1] - y
        cos, sin = 2 * angle.cos(), 2 * angle.sin()
        along = dx * (cos / length) + dy * (sin / length)
        across = dy * (cos / width) - dx * (sin / width)
        is_on = (along * along + across * across <= 1) | (dx * dx + dy * dy <= radii * radii)
        rows, places = is_on.nonzero().unbind(1)
        parts.append(torch.stack([chunk[rows], places + batch.images[chunk[rows]] * len(points)]))
    return Pairs(*torch.cat(parts, dim=1))


def ranks_within(groups: Tensor, values: Tensor) -> Tensor:
    """Each value's place, smallest first, among those of its group."""
    by_value = values.argsort()
    sorted_groups, by_group = groups[by_value].sort(stable=True)
    places = torch.arange(len(groups), device=groups.device)
    ranks = places - torch.searchsorted(sorted_groups, sorted_groups)
    return torch.empty_like(ranks).scatter_(0, by_value[by_group], ranks)


def summed_loss(
    head: Head,
    cells: Cells,
    batch: Batch,
    positives: Pairs,
    background: Background,
    *,
    slot_losses: Tensor,
    overlaps: Tensor | None,
    object_loss: Callable[[Tensor, Tensor], Tensor],
) -> Tensor:
    """The positives' own losses plus every slot's objectness loss, per positive.

    Without `overlaps` this is the papers' sum. With them, objectness learns how well the slot's box
    fits, so that merging keeps the best box, and boxes in a crowd weigh less.
    """
    objectness, (wanted, weights) = cells.objectness.flatten(), background
    says = torch.ones_like(slot_losses) if overlaps is None else _says(batch)[positives.boxes]
    wanted[positives.slots] = 1 if overlaps is None else overlaps.detach().clamp(0.1, 1)
    weights[pairs_on_boxes(head, cells, batch, batch.ignored).slots] = 0
    weights[positives.slots] = says
    total = (says * slot_losses).sum() + (weights * object_loss(objectness, wanted)).sum()
    # The floor keeps a batch of plain background from taking an outsized step.
    return total / says.sum().clamp(min=_FEWEST_POSITIVES_AN_IMAGE * len(batch.pixels))


def _says(batch: Batch) -> Tensor:
    """Each box's weight. A full car park must not drown out the two courts in the next crop."""
    groups = batch.labels * len(batch.pixels) + batch.images
    crowds = torch.bincount(groups, (~batch.ignored).float())[groups].clamp(min=1)
    return (crowds / _USUAL_CROWD).rsqrt().float()

"""Pairs of labelled boxes and slots, and the sum of their losses. Both heads use these."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from orient_detect.networks.head import Cells, Head
from orient_detect.networks.necks import STRIDES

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


def pairs_on_boxes(head: Head, batch: Batch, wanted: Tensor) -> Pairs:
    """The slots in each wanted box's inscribed ellipse or near its centre, so none goes without."""
    members, levels = wanted[:, None].expand(-1, len(STRIDES)).nonzero().unbind(1)
    spacings = (batch.boxes.new_tensor(STRIDES) / head.points_a_side)[levels, None]
    # From here on, lengths are in point spacings, and the points lie at whole numbers.
    boxes, points_a_side = batch.boxes[members], batch.pixels.shape[-1] / spacings
    centres, radii = boxes[:, :2] / spacings - 0.5, boxes[:, 2:4] / spacings / 2
    reach = radii.amax(1, keepdim=True).clamp(min=_CENTRE_RADIUS)
    rows, points = _lattices(
        (centres - reach).ceil().clamp(min=0), (centres + reach + 1).floor().minimum(points_a_side)
    )
    offsets, angles = points - centres[rows], boxes[rows, 4]
    (dx, dy), cos, sin = offsets.unbind(1), angles.cos(), angles.sin()
    in_radii = torch.stack([dx * cos + dy * sin, dy * cos - dx * sin], 1) / radii[rows]
    is_on = (in_radii.square().sum(1) <= 1) | (offsets.square().sum(1) <= _CENTRE_RADIUS**2)
    kept = is_on.nonzero()[:, 0]
    members, levels = members[rows[kept]], levels[rows[kept]]
    slots = first_slots(head, batch, members, levels, points[kept])
    anchors = torch.arange(head.slots // head.points_a_side**2, device=slots.device)
    return Pairs(members.repeat_interleave(len(anchors)), (slots[:, None] + anchors).flatten())


def _lattices(starts: Tensor, stops: Tensor) -> tuple[Tensor, Tensor]:
    """Every whole (x, y) of every rectangle, with the index of its rectangle."""
    sides = (stops - starts).clamp(min=0).long()
    counts = sides.prod(1)
    rows = torch.repeat_interleave(counts)
    places = torch.arange(len(rows), device=rows.device) - (counts.cumsum(0) - counts)[rows]
    widths = sides[rows, 0]
    return rows, starts.long()[rows] + torch.stack([places % widths, places // widths], 1)


def first_slots(head: Head, batch: Batch, boxes: Tensor, levels: Tensor, points: Tensor) -> Tensor:
    """The slot of the first anchor at each (column, row) of a level's points, in a box's image."""
    side, cells_a_side = head.points_a_side, batch.pixels.shape[-1] // boxes.new_tensor(STRIDES)
    counts = cells_a_side**2
    (columns, rows), (across, down) = (points // side).unbind(1), (points % side).unbind(1)
    first_cells = batch.images[boxes] * counts.sum() + (counts.cumsum(0) - counts)[levels]
    cells = first_cells + rows * cells_a_side[levels] + columns
    return cells * head.slots + (down * side + across) * (head.slots // side**2)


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
    weights[pairs_on_boxes(head, batch, batch.ignored).slots] = 0
    weights[positives.slots] = says
    total = (says * slot_losses).sum() + (weights * object_loss(objectness, wanted)).sum()
    # The floor keeps a batch of plain background from taking an outsized step.
    return total / says.sum().clamp(min=_FEWEST_POSITIVES_AN_IMAGE * len(batch.pixels))


def _says(batch: Batch) -> Tensor:
    return says_in_crowds(batch.labels * len(batch.pixels) + batch.images, (~batch.ignored).float())


def says_in_crowds(groups: Tensor, counts: Tensor) -> Tensor:
    """Each box's weight. A full car park must not drown out the two courts in the next crop."""
    crowds = torch.bincount(groups, counts)[groups].clamp(min=1)
    return (crowds / _USUAL_CROWD).rsqrt().float()

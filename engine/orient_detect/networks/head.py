"""What the heads share: cells, the slots in them, and the step from slots to candidates.

A slot predicts one box. It sits at one of its cell's points and, in MGAR, has one of its level's
anchors. A light head has four points a cell, because parked cars stand closer together than the
finest cells do. The papers' heads have one.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .branches import Branches, Outputs
from .necks import STRIDES

LARGEST_LOG_SIDE = 6.0


class Cells(NamedTuple):
    """The cells of all levels in one row, each level line by line."""

    features: Tensor  # (images, cells, width)
    objectness: Tensor  # (images, cells, slots) logits
    grid: Tensor  # (cells, 3): centre x, centre y, stride


class Predictions(NamedTuple):
    """The three branches' outputs, one row a slot. Each head says what the last two hold."""

    classes: Tensor  # logits
    angle_logits: Tensor
    geometry: Tensor


class Head(nn.Module, ABC):
    slot_offsets: Tensor

    def __init__(
        self,
        branches: Callable[[Outputs], Branches],
        class_count: int,
        points_a_side: int,
        *,
        anchors_a_point: int,
        angle_size: int,
        box_size: int,
    ) -> None:
        super().__init__()
        self.points_a_side = points_a_side
        self.slots = slots = points_a_side**2 * anchors_a_point
        self._angle_size, self._box_size = angle_size, box_size
        self.branches = branches(Outputs(slots, class_count, slots * angle_size, slots * box_size))
        steps = (torch.arange(points_a_side) + 0.5) / points_a_side - 0.5
        offsets = torch.cartesian_prod(steps, steps).flip(1).repeat_interleave(anchors_a_point, 0)
        self.register_buffer("slot_offsets", offsets, persistent=False)

    @abstractmethod
    def geometry(self, raw: Tensor, grid: Tensor) -> Tensor:
        """The box branch's (cells, slots, values) output, in pixels."""

    @abstractmethod
    def boxes(self, predicted: Predictions) -> Tensor: ...

    @abstractmethod
    def class_shares(self, logits: Tensor) -> Tensor: ...

    def object_shares(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

    def forward(self, levels: list[Tensor]) -> Cells:
        objectness, features = self.branches(levels)
        grids = [_grid(level, stride) for level, stride in zip(levels, STRIDES, strict=True)]
        return Cells(_in_one_row(features), _in_one_row(objectness).float(), torch.cat(grids))

    def points(self, grid: Tensor) -> Tensor:
        """Where the slots of these cells lie, as (cells, slots, 2)."""
        return grid[:, None, :2] + self.slot_offsets * grid[:, None, 2:]

    def predict(self, outputs: Sequence[Tensor], grid: Tensor) -> Predictions:
        """From the branches' outputs for some cells. A cell's slots share its class."""
        classes, angles, raw = outputs
        return Predictions(
            self._for_each_slot(classes),
            angles.unflatten(1, (self.slots, self._angle_size)).flatten(0, 1),
            self.geometry(raw.unflatten(1, (self.slots, self._box_size)), grid).flatten(0, 1),
        )

    def predict_slots(self, cells: Cells, slots: Tensor) -> Predictions:
        """Read the branches for some slots, numbered across the whole batch."""
        places, inverse = (slots // self.slots).unique(return_inverse=True)
        features = cells.features.flatten(0, 1).index_select(0, places)
        predicted = self.predict(self.branches.read(features), cells.grid[places % len(cells.grid)])
        rows = inverse * self.slots + slots % self.slots
        return Predictions(*(output.index_select(0, rows) for output in predicted))

    def candidates(self, cells: Cells, threshold: Tensor) -> Tensor:
        """The slots that score at least `threshold`, in the rows that runners return."""
        images, places = (
            (self.object_shares(cells.objectness.amax(2)) >= threshold).nonzero().unbind(1)
        )
        grid = cells.grid[places]
        predicted = self.predict(self.branches.read(cells.features[images, places]), grid)
        # With no cell picked, ONNX Runtime before 1.32 fails to reduce along a negative axis.
        certainty, labels = self.class_shares(predicted.classes).max(1)
        scores = certainty * self.object_shares(cells.objectness[images, places]).flatten()
        origins = self._for_each_slot(torch.cat([images[:, None].float(), grid[:, :2]], dim=1))
        rows = [self.boxes(predicted), scores[:, None], labels[:, None].float(), origins]
        return torch.cat(rows, dim=1)[scores >= threshold]

    def _for_each_slot(self, per_cell: Tensor) -> Tensor:
        return per_cell[:, None].expand(-1, self.slots, -1).flatten(0, 1)


def _in_one_row(levels: list[Tensor]) -> Tensor:
    return torch.cat([level.permute(0, 2, 3, 1).flatten(1, 2) for level in levels], dim=1)


def _grid(level: Tensor, stride: int) -> Tensor:
    rows, columns = (torch.arange(size, device=level.device) + 0.5 for size in level.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return torch.stack([x, y, torch.ones_like(x)], dim=-1).flatten(0, 1) * stride

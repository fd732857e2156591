"""VODet's anchor-free head.

Each cell predicts from four points, one in each of its quarters: parked cars stand closer together
than the finest cells do. Only objectness is computed for every cell. The three branches run on the
few cells that need them, so they cost almost nothing.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .necks import STRIDES
from .vector_coding import vta_decode

POINTS = 4
_POINT_OFFSETS = ((-0.25, -0.25), (0.25, -0.25), (-0.25, 0.25), (0.25, 0.25))
_OBJECT_PRIOR = 0.005
_LARGEST_LOG_SIDE = 6.0


class Cells(NamedTuple):
    """The cells of all levels in one row."""

    features: Tensor  # (images, cells, width)
    objectness: Tensor  # (images, cells, POINTS) logits
    grid: Tensor  # (cells, 3): centre x, centre y, stride


class Predictions(NamedTuple):
    """The three branches' outputs, one row a point."""

    classes: Tensor  # logits
    quadrants: Tensor  # two logits
    vectors: Tensor  # (x, y, lx, ly, s) in pixels

    def boxes(self) -> Tensor:
        return vta_decode(self.vectors, self.quadrants.argmax(-1))


class VODetHead(nn.Module):
    per_class_weights = ("class_branch.4.weight", "class_branch.4.bias")  # one row a class
    point_offsets: Tensor

    def __init__(self, width: int, hidden: int, class_count: int) -> None:
        super().__init__()
        self.objectness = nn.ModuleList(
            _output(nn.Conv2d(width, POINTS, 1), _logit(_OBJECT_PRIOR)) for _ in STRIDES
        )
        self.class_branch = _branch(width, hidden, class_count, _logit(1 / (class_count + 1)))
        self.quadrant_branch = _branch(width, hidden, POINTS * 2)
        self.box_branch = _branch(width, hidden, POINTS * 5)
        self.register_buffer("point_offsets", torch.tensor(_POINT_OFFSETS), persistent=False)

    def forward(self, levels: list[Tensor]) -> Cells:
        objectness = [layer(level) for layer, level in zip(self.objectness, levels, strict=True)]
        grids = [_grid(level, stride) for level, stride in zip(levels, STRIDES, strict=True)]
        return Cells(_in_one_row(levels), _in_one_row(objectness).float(), torch.cat(grids))

    def points(self, grid: Tensor) -> Tensor:
        """Where the points of these cells lie, as (cells, POINTS, 2)."""
        return grid[:, None, :2] + self.point_offsets * grid[:, None, 2:]

    def predict(self, features: Tensor, grid: Tensor) -> Predictions:
        """Run the branches on some cells. The result has POINTS rows for each."""
        with torch.autocast(features.device.type, enabled=False):  # boxes need full precision
            features = features.float()
            classes = self.class_branch(features)
            quadrants = self.quadrant_branch(features)
            raw = self.box_branch(features).unflatten(1, (POINTS, 5))
        stride = grid[:, None, 2:]
        centres = self.points(grid) + raw[..., :2] * stride
        components = (1 + raw[..., 2:4]) * 2 * stride  # linear, as they are 0 along an axis
        short = raw[..., 4:].clamp(max=_LARGEST_LOG_SIDE).exp() * stride
        return Predictions(
            classes[:, None].expand(-1, POINTS, -1).flatten(0, 1),
            quadrants.unflatten(1, (POINTS, 2)).flatten(0, 1),
            torch.cat([centres, components, short], dim=-1).flatten(0, 1),
        )

    def candidates(self, cells: Cells, threshold: Tensor) -> Tensor:
        """The points that score at least `threshold`, in the rows that runners return."""
        images, places = (cells.objectness.amax(-1).sigmoid() >= threshold).nonzero().unbind(1)
        grid = cells.grid[places]
        predicted = self.predict(cells.features[images, places], grid)
        certainty, labels = predicted.classes.max(-1)
        scores = certainty.sigmoid() * cells.objectness[images, places].sigmoid().flatten()
        origins = torch.cat([images[:, None].float(), grid[:, :2]], dim=1)
        origins = origins[:, None].expand(-1, POINTS, -1).flatten(0, 1)
        rows = [predicted.boxes(), scores[:, None], labels[:, None].float(), origins]
        return torch.cat(rows, dim=1)[scores >= threshold]


def _branch(width: int, hidden: int, outputs: int, bias: float = 0) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(width, hidden),
        nn.ReLU(inplace=True),
        nn.Linear(hidden, hidden),
        nn.ReLU(inplace=True),
        _output(nn.Linear(hidden, outputs), bias),
    )


def _output(layer: nn.Conv2d | nn.Linear, bias: float) -> nn.Module:
    assert layer.bias is not None
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.constant_(layer.bias, bias)
    return layer


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def _in_one_row(levels: list[Tensor]) -> Tensor:
    return torch.cat([level.permute(0, 2, 3, 1).flatten(1, 2) for level in levels], dim=1)


def _grid(level: Tensor, stride: int) -> Tensor:
    rows, columns = (torch.arange(size, device=level.device) + 0.5 for size in level.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return torch.stack([x, y, torch.ones_like(x)], dim=-1).flatten(0, 1) * stride

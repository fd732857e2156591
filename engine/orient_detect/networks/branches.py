"""The layers of a head: objectness for every cell, and three branches that can be read per cell.

The papers' heads compute their branches everywhere. The light heads put that off until a cell is
asked for, which makes their branches almost free.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .necks import STRIDES

_OBJECT_PRIOR = 0.005


class Outputs(NamedTuple):
    """How many values a cell predicts."""

    slots: int  # boxes, each with an objectness of its own
    classes: int
    angle: int
    box: int


class LightBranches(nn.Module):
    def __init__(self, outputs: Outputs, width: int, hidden: int) -> None:
        super().__init__()
        self.objectness = nn.ModuleList(_objectness(width, outputs) for _ in STRIDES)
        self.branches = nn.ModuleList(
            nn.Sequential(
                nn.Linear(width, hidden),
                nn.ReLU(inplace=True),
                nn.Linear(hidden, hidden),
                nn.ReLU(inplace=True),
                _calm(nn.Linear(hidden, size), bias),
            )
            for size, bias in _sizes_and_biases(outputs)
        )

    def forward(self, levels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        """Each level's objectness, and the features that `read` takes."""
        return [layer(level) for layer, level in zip(self.objectness, levels, strict=True)], levels

    def read(self, features: Tensor) -> list[Tensor]:
        """Class, angle and box outputs for some cells."""
        with torch.autocast(features.device.type, enabled=False):  # boxes need full precision
            return [branch(features.float()) for branch in self.branches]

    def class_weights(self) -> Iterator[Tensor]:
        """The weights that have one row for each class."""
        return self.get_submodule("branches.0.4").parameters()


class TowerBranches(nn.Module):
    """Every level has a stem, and on it a convolutional tower for each branch."""

    def __init__(
        self,
        outputs: Outputs,
        stems: Sequence[tuple[nn.Module, int]],
        tower: Callable[[int], tuple[nn.Module, int]],
        objectness_branch: int,
    ) -> None:
        """`stems` and `tower` give layers together with the width of their output."""
        super().__init__()
        self._sizes, self._objectness_branch = list(outputs[1:]), objectness_branch
        self.levels = nn.ModuleList(_Level(outputs, stem, width, tower) for stem, width in stems)

    def forward(self, levels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        results = [
            layers(level, self._objectness_branch)
            for layers, level in zip(self.levels, levels, strict=True)
        ]
        return [objectness for objectness, _ in results], [features for _, features in results]

    def read(self, features: Tensor) -> list[Tensor]:
        return list(features.float().split(self._sizes, dim=1))

    def class_weights(self) -> Iterator[Tensor]:
        for level in self.levels:
            yield from level.get_submodule("outputs.0").parameters()


class _Level(nn.Module):
    def __init__(
        self,
        outputs: Outputs,
        stem: nn.Module,
        width: int,
        tower: Callable[[int], tuple[nn.Module, int]],
    ) -> None:
        super().__init__()
        towers, (width, *_) = zip(*(tower(width) for _ in range(3)), strict=True)
        self.stem, self.towers = stem, nn.ModuleList(towers)
        self.outputs = nn.ModuleList(
            _calm(nn.Conv2d(width, size, 1), bias) for size, bias in _sizes_and_biases(outputs)
        )
        self.objectness = _objectness(width, outputs)

    def forward(self, level: Tensor, objectness_branch: int) -> tuple[Tensor, Tensor]:
        level = self.stem(level)
        tops = [tower(level) for tower in self.towers]
        outputs = [layer(top) for layer, top in zip(self.outputs, tops, strict=True)]
        return self.objectness(tops[objectness_branch]), torch.cat(outputs, 1)


Branches = LightBranches | TowerBranches


def _objectness(width: int, outputs: Outputs) -> nn.Module:
    return _calm(nn.Conv2d(width, outputs.slots, 1), math.log(_OBJECT_PRIOR / (1 - _OBJECT_PRIOR)))


def _sizes_and_biases(outputs: Outputs) -> list[tuple[int, float]]:
    return [(outputs.classes, -math.log(outputs.classes)), (outputs.angle, 0), (outputs.box, 0)]


def _calm(layer: nn.Conv2d | nn.Linear, bias: float) -> nn.Module:
    """An output layer that starts by predicting its prior."""
    assert layer.bias is not None
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.constant_(layer.bias, bias)
    return layer

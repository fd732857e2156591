"""Necks: a backbone's features in, one map each for strides 8, 16 and 32 out."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from .blocks import LEAKY, SILU, Conv, CrossStage, PyramidPooling, Residual, doubled

STRIDES = (8, 16, 32)


class LightPyramid(nn.Module):
    """A top-down pyramid whose finest level also takes in the detail of stride 4.

    Its convolutions are dense: on a CPU, depthwise ones save operations but hardly any time.
    """

    def __init__(self, input_widths: Sequence[int], width: int) -> None:
        super().__init__()
        self.detail = Conv(input_widths[0], width, kernel=2, stride=2)
        self.laterals = nn.ModuleList(Conv(inputs, width) for inputs in input_widths[1:])
        self.mixers = nn.ModuleList(
            nn.Sequential(Residual(Conv(width, width, 3)), Conv(width, width, 3)) for _ in STRIDES
        )

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        fine, middle, coarse = (
            lateral(level) for lateral, level in zip(self.laterals, features[1:], strict=True)
        )
        coarse = self.mixers[2](coarse)
        middle = self.mixers[1](middle + doubled(coarse))
        fine = self.mixers[0](fine + doubled(middle) + self.detail(features[0]))
        return [fine, middle, coarse]


class PathAggregation(nn.Module):
    """YOLOX's PAFPN: down the pyramid, then up again. Each level keeps its width."""

    def __init__(self, input_widths: Sequence[int], depth: int) -> None:
        super().__init__()
        _, fine, middle, coarse = input_widths
        self.narrow_coarse = Conv(coarse, middle, act=SILU)
        self.into_middle = nn.Sequential(
            CrossStage(2 * middle, middle, depth), Conv(middle, fine, act=SILU)
        )
        self.into_fine = CrossStage(2 * fine, fine, depth)
        self.shrink_fine = Conv(fine, fine, 3, 2, SILU)
        self.back_to_middle = CrossStage(2 * fine, middle, depth)
        self.shrink_middle = Conv(middle, middle, 3, 2, SILU)
        self.back_to_coarse = CrossStage(2 * middle, coarse, depth)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        _, fine, middle, coarse = features
        coarse = self.narrow_coarse(coarse)
        middle = self.into_middle(torch.cat([doubled(coarse), middle], 1))
        fine = self.into_fine(torch.cat([doubled(middle), fine], 1))
        middle = self.back_to_middle(torch.cat([self.shrink_fine(fine), middle], 1))
        coarse = self.back_to_coarse(torch.cat([self.shrink_middle(middle), coarse], 1))
        return [fine, middle, coarse]


class PooledPyramid(nn.Module):
    """YOLOv3's FPN, with SPP at its coarsest level."""

    def __init__(self, input_widths: Sequence[int], widths: Sequence[int]) -> None:
        super().__init__()
        fine, middle, coarse = widths
        self.into_coarse = nn.Sequential(
            _alternating(input_widths[3], coarse, 1),
            PyramidPooling(),
            _alternating(4 * coarse, coarse, 1),
        )
        self.narrow_coarse = Conv(coarse, middle, act=LEAKY)
        self.into_middle = _alternating(middle + input_widths[2], middle, 2)
        self.narrow_middle = Conv(middle, fine, act=LEAKY)
        self.into_fine = _alternating(fine + input_widths[1], fine, 2)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        _, fine, middle, coarse = features
        coarse = self.into_coarse(coarse)
        middle = self.into_middle(torch.cat([doubled(self.narrow_coarse(coarse)), middle], 1))
        fine = self.into_fine(torch.cat([doubled(self.narrow_middle(middle)), fine], 1))
        return [fine, middle, coarse]


def _alternating(inputs: int, width: int, pairs: int) -> nn.Sequential:
    """A 1 x 1 layer, then pairs of a wide 3 x 3 and a narrow 1 x 1."""
    layers = nn.Sequential(Conv(inputs, width, act=LEAKY))
    for _ in range(pairs):
        layers.extend([Conv(width, 2 * width, 3, act=LEAKY), Conv(2 * width, width, act=LEAKY)])
    return layers

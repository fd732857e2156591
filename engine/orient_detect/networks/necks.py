"""Necks: a backbone's features in, one map each for strides 8, 16 and 32 out."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from .blocks import Conv, Residual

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
        middle = self.mixers[1](middle + _doubled(coarse))
        fine = self.mixers[0](fine + _doubled(middle) + self.detail(features[0]))
        return [fine, middle, coarse]


def _doubled(features: Tensor) -> Tensor:
    doubled: Tensor = functional.interpolate(features, scale_factor=2.0)
    return doubled

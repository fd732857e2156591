"""Backbones: RGB values from 0 to 255 in, features at strides 4, 8, 16 and 32 out.

The pixels are not normalised: the batch norm after the first convolution absorbs their mean and
scale, and zero padding is then the same black that stands for nodata. No backbone pools over the
whole image, so an object's box does not depend on the rest of its tile.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import timm
from torch import Tensor, nn

from .blocks import LEAKY, SILU, Conv, CrossStage, Focus, PyramidPooling, Residual


class Backbone(nn.Module):
    def __init__(self, stem: nn.Module, stages: Sequence[nn.Module], widths: Sequence[int]) -> None:
        super().__init__()
        self.stem, self.stages, self.widths = stem, nn.ModuleList(stages), widths

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = [self.stem(pixels)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


def mobilenet_v4(pretrained: bool) -> Backbone:
    """MobileNetV4-Conv-Small without its 960-wide last layer."""
    whole: Any = timm.create_model("mobilenetv4_conv_small.e2400_r224_in1k", pretrained)
    return Backbone(nn.Sequential(whole.conv_stem, whole.bn1), whole.blocks[:4], (32, 64, 96, 128))


def mobilenet_v2(pretrained: bool) -> Backbone:
    whole: Any = timm.create_model("mobilenetv2_100.ra_in1k", pretrained)
    stages = [whole.blocks[start:stop] for start, stop in pairwise((0, 2, 3, 5, 7))]
    return Backbone(nn.Sequential(whole.conv_stem, whole.bn1), stages, (24, 32, 96, 320))


def darknet_53() -> Backbone:
    def stage(width: int, depth: int) -> nn.Module:
        half = width // 2
        blocks = (
            Residual(Conv(width, half, act=LEAKY), Conv(half, width, 3, act=LEAKY))
            for _ in range(depth)
        )
        return nn.Sequential(Conv(half, width, 3, 2, LEAKY), *blocks)

    widths = (128, 256, 512, 1024)
    stem = nn.Sequential(Conv(3, 32, 3, act=LEAKY), stage(64, 1))
    return Backbone(stem, list(map(stage, widths, (2, 8, 8, 4))), widths)


def csp_darknet() -> Backbone:
    """At the width and depth of YOLOX-M."""
    widths = (96, 192, 384, 768)
    stages = [nn.Sequential(Conv(width // 2, width, 3, 2, SILU)) for width in widths]
    for stage, width, depth in zip(stages, widths, (2, 6, 6), strict=False):
        stage.append(CrossStage(width, width, depth, residual=True))
    stages[-1].extend(
        [
            Conv(768, 384, act=SILU),
            PyramidPooling(),
            Conv(4 * 384, 768, act=SILU),
            CrossStage(768, 768, 2),
        ]
    )
    return Backbone(nn.Sequential(Focus(), Conv(12, 48, 3, act=SILU)), stages, widths)

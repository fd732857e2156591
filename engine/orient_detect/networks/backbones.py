"""Backbones: RGB values from 0 to 255 in, features at strides 4, 8, 16 and 32 out.

The pixels are not normalised: the batch norm after the first convolution absorbs their mean and
scale, and zero padding is then the same black that stands for nodata.
"""

from typing import Any

import timm
from torch import Tensor, nn


class MobileNetV4(nn.Module):
    """MobileNetV4-Conv-Small without its 960-wide last layer.

    It has no global pooling, so an object's box does not depend on the rest of its tile.
    """

    widths = (32, 64, 96, 128)

    def __init__(self, pretrained: bool) -> None:
        super().__init__()
        whole: Any = timm.create_model("mobilenetv4_conv_small.e2400_r224_in1k", pretrained)
        self.stem = nn.Sequential(whole.conv_stem, whole.bn1)
        self.stages = nn.ModuleList(whole.blocks[: len(self.widths)])

    def forward(self, pixels: Tensor) -> list[Tensor]:
        features = [self.stem(pixels)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]

"""A detector is a backbone, a neck and a head. The architectures are named here."""

from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor, nn

from ..errors import ModelError
from .backbones import MobileNetV4
from .necks import LightPyramid
from .vodet import Cells, VODetHead


class Detector(nn.Module):
    def __init__(self, backbone: nn.Module, neck: nn.Module, head: VODetHead) -> None:
        super().__init__()
        self.backbone, self.neck, self.head = backbone, neck, head

    def channels_last(self) -> Self:
        """Lay the kernels out in the order that is fastest on both CPUs and GPUs."""
        return self.to(memory_format=torch.channels_last)

    def dense(self, pixels: Tensor) -> Cells:
        """The head's undecoded output for (images, 3, height, width) bytes."""
        cells: Cells = self.head(self.neck(self.backbone(pixels.float())))
        return cells

    def forward(self, pixels: Tensor, threshold: Tensor) -> Tensor:
        """Decoded candidates. This is the graph that a model file holds."""
        return self.head.candidates(self.dense(pixels), threshold)


def _vodet_light(class_count: int, pretrained: bool) -> Detector:
    backbone = MobileNetV4(pretrained)
    return Detector(backbone, LightPyramid(backbone.widths, 64), VODetHead(64, 96, class_count))


ARCHITECTURES: dict[str, Callable[[int, bool], Detector]] = {"vodet-light": _vodet_light}


def build_detector(architecture: str, class_count: int, *, pretrained: bool = False) -> Detector:
    """A new network. With `pretrained`, its backbone's ImageNet weights are downloaded."""
    if architecture not in ARCHITECTURES:
        raise ModelError(
            f"There is no architecture named {architecture!r}; use {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[architecture](class_count, pretrained)

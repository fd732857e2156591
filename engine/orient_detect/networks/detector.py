"""A detector is a backbone, a neck and a head."""

from typing import Self

import torch
from torch import Tensor, nn

from .backbones import Backbone
from .head import Cells, Head


class Detector(nn.Module):
    def __init__(self, backbone: Backbone, neck: nn.Module, head: Head) -> None:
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

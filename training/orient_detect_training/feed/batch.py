"""Crops as the tensors that a training step takes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .crops import Crop

_ZONE_STEP = 2  # the narrowest box still has such a pixel near its centre


class Batch(NamedTuple):
    pixels: Tensor  # (images, 3, size, size) bytes, channels last in memory
    boxes: Tensor  # of all images, in their order
    labels: Tensor
    ignored: Tensor
    images: Tensor  # which image each box is in
    zones: Tensor  # (images, rows, columns), of every other pixel

    @classmethod
    def of(cls, crops: Sequence[Crop]) -> "Batch":
        pixels, boxes, labels, ignored, zones = zip(*crops, strict=True)
        return cls(
            torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2),
            torch.from_numpy(np.concatenate(boxes)).float(),
            torch.from_numpy(np.concatenate(labels)),
            torch.from_numpy(np.concatenate(ignored)),
            torch.repeat_interleave(torch.tensor([len(each) for each in boxes])),
            torch.from_numpy(np.stack([each[::_ZONE_STEP, ::_ZONE_STEP] for each in zones])),
        )

    def zones_at(self, points: Tensor) -> Tensor:
        """For (images, points, 2) places. One beyond the edge has the edge's zone."""
        places = ((points - 0.5) / _ZONE_STEP).round().long().clamp(0, self.zones.shape[1] - 1)
        images = torch.arange(len(points), device=points.device)[:, None]
        return self.zones[images, places[..., 1], places[..., 0]].long()

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device, non_blocking=True) for tensor in self))

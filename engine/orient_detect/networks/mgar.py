"""MGAR's anchor-based head.

Its angle logits belong to its angle coding. Its geometry is (x, y, length, width), followed by the
angle's remainder where the coding has one.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from .angle_codings import AngleCoding
from .branches import Branches, Outputs
from .head import LARGEST_LOG_SIDE, Head, Predictions
from .necks import STRIDES

ANCHORS = 3  # for each level


class MgarHead(Head):
    anchors: Tensor  # (levels, ANCHORS, 2) lengths and widths; training fits them to its labels

    def __init__(
        self,
        branches: Callable[[Outputs], Branches],
        class_count: int,
        points_a_side: int,
        coding: AngleCoding,
    ) -> None:
        super().__init__(
            branches,
            class_count,
            points_a_side,
            anchors_a_point=ANCHORS,
            angle_size=coding.logit_count,
            box_size=4 + coding.remainder_count,
        )
        self.coding = coding
        self.register_buffer("anchors", torch.zeros(len(STRIDES), ANCHORS, 2))

    def geometry(self, raw: Tensor, grid: Tensor) -> Tensor:
        spacing = grid[:, None, 2:] / self.points_a_side
        centres = self.points(grid) + (2 * raw[..., :2].sigmoid() - 1) * 1.25 * spacing
        levels = sum((grid[:, 2] > stride).long() for stride in STRIDES[:-1])
        anchors = self.anchors.repeat(1, self.points_a_side**2, 1)[levels]
        sides = anchors * raw[..., 2:4].clamp(max=LARGEST_LOG_SIDE).exp()
        return torch.cat([centres, sides, raw[..., 4:]], dim=-1)

    def boxes(self, predicted: Predictions) -> Tensor:
        degrees = self.coding.decode(predicted.angle_logits, predicted.geometry[:, 4:])
        return torch.cat([predicted.geometry[:, :4], degrees[:, None] * (torch.pi / 180)], dim=1)

    def class_shares(self, logits: Tensor) -> Tensor:
        return logits.softmax(-1)

    def object_shares(self, logits: Tensor) -> Tensor:
        """The focal loss leaves plain background at about 0.05, and squaring brings that down."""
        return logits.sigmoid().square()

"""VODet's anchor-free head.

Its angle logits are the two quadrant logits, and its geometry is (x, y, lx, ly, s).
"""

from collections.abc import Callable

import torch
from torch import Tensor

from .branches import Branches, Outputs
from .head import LARGEST_LOG_SIDE, Head, Predictions
from .vector_coding import vta_decode


class VODetHead(Head):
    def __init__(
        self, branches: Callable[[Outputs], Branches], class_count: int, points_a_side: int
    ) -> None:
        super().__init__(
            branches, class_count, points_a_side, anchors_a_point=1, angle_size=2, box_size=5
        )

    def geometry(self, raw: Tensor, grid: Tensor) -> Tensor:
        stride = grid[:, None, 2:]
        centres = self.points(grid) + raw[..., :2] * stride
        components = (1 + raw[..., 2:4]) * 2 * stride  # linear, as they are 0 along an axis
        short = raw[..., 4:].clamp(max=LARGEST_LOG_SIDE).exp() * stride
        return torch.cat([centres, components, short], dim=-1)

    def boxes(self, predicted: Predictions) -> Tensor:
        return vta_decode(predicted.geometry, predicted.angle_logits.argmax(1))

    def class_shares(self, logits: Tensor) -> Tensor:
        return logits.sigmoid()

"""Layers that the networks share."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

Activation = Callable[[], nn.Module]

RELU: Activation = partial(nn.ReLU, inplace=True)
LEAKY: Activation = partial(nn.LeakyReLU, 0.1, inplace=True)  # YOLOv3's
SILU: Activation = partial(nn.SiLU, inplace=True)  # YOLOX's


class Conv(nn.Sequential):
    """Convolution, batch norm, activation."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, act: Activation = RELU
    ) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, padding=(kernel - 1) // 2, bias=False),
            nn.BatchNorm2d(outputs),
            act(),
        )


class Residual(nn.Module):
    def __init__(self, *layers: nn.Module) -> None:
        super().__init__()
        self.change = nn.Sequential(*layers)

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.change(features)
        return features + change


class CrossStage(nn.Module):
    """CSP: half of the channels go through the bottlenecks, and half go around them."""

    def __init__(self, inputs: int, outputs: int, depth: int, *, residual: bool = False) -> None:
        super().__init__()
        half, block = outputs // 2, Residual if residual else nn.Sequential
        self.through = nn.Sequential(
            Conv(inputs, half, act=SILU),
            *(
                block(Conv(half, half, act=SILU), Conv(half, half, 3, act=SILU))
                for _ in range(depth)
            ),
        )
        self.around = Conv(inputs, half, act=SILU)
        self.join = Conv(2 * half, outputs, act=SILU)

    def forward(self, features: Tensor) -> Tensor:
        joined: Tensor = self.join(torch.cat([self.through(features), self.around(features)], 1))
        return joined


class PyramidPooling(nn.Module):
    """SPP: the features beside their maxima over 5, 9 and 13 cells, so four times as wide."""

    def forward(self, features: Tensor) -> Tensor:
        pooled = [features]
        for _ in range(3):  # a maximum over 5, taken twice, is one over 9
            pooled.append(functional.max_pool2d(pooled[-1], 5, stride=1, padding=2))
        return torch.cat(pooled, 1)


class Focus(nn.Module):
    """Each 2 x 2 block of pixels becomes one cell with twelve channels."""

    def forward(self, pixels: Tensor) -> Tensor:
        return torch.cat([pixels[..., y::2, x::2] for x in (0, 1) for y in (0, 1)], 1)


def doubled(features: Tensor) -> Tensor:
    larger: Tensor = functional.interpolate(features, scale_factor=2.0)
    return larger

"""Two changes that make training on a CPU much faster and leave its result alone."""

import ctypes
import platform

import torch
from torch import Tensor, nn

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


class _FullPrecisionConv(nn.Conv2d):
    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float()).to(features.dtype)


def avoid_slow_kernels(network: nn.Module) -> None:
    """In bfloat16, strided and 5 x 5 depthwise layers take up to 100 times as long to go back."""
    for layer in network.modules():
        if type(layer) is not nn.Conv2d or layer.groups == 1:
            continue
        if layer.stride != (1, 1) or layer.kernel_size != (3, 3):
            layer.__class__ = _FullPrecisionConv


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which must zero it again the next step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)

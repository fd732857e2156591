"""Changes that make training on a CPU much faster and leave its result alone."""

import ctypes
import platform
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h


def has_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, it is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


class WithoutBfloat16(TorchFunctionMode):
    """For torch's Muon, which always asks for it. Emulated, its products are 20 times as slow."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return (Tensor.clone if func is Tensor.bfloat16 else func)(*args, **kwargs or {})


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

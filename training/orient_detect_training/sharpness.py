"""Sharpness-aware steps (Foret et al., 2021), which help a network that has its data by heart.

A step follows the gradient at the worst weights nearby, so training ends where small changes do
not matter. Such a network does better on scenes that it has not seen.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


@contextmanager
def uphill(network: nn.Module, radius: float) -> Iterator[None]:
    """Move the kernels along their gradients for a while, and clear those.

    `radius` is in units of each filter's own size, which the next layer can make up for at will.
    """
    kernels = [w.detach() for w in network.parameters() if w.ndim > 1 and w.grad is not None]
    slopes = [w.grad for w in network.parameters() if w.ndim > 1 and w.grad is not None]
    sizes = [k.square().mean(tuple(range(1, k.ndim)), keepdim=True).sqrt() for k in kernels]
    torch._foreach_mul_(slopes, sizes)
    steepness = nn.utils.get_total_norm(slopes)
    torch._foreach_mul_(slopes, sizes)
    kept = [kernel.clone() for kernel in kernels]
    torch._foreach_add_(kernels, torch._foreach_mul(slopes, radius / steepness.clamp(min=1e-12)))
    network.zero_grad()
    yield
    torch._foreach_copy_(kernels, kept)

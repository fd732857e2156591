"""Record GPU work once and replay it.

A light network's step is thousands of tiny kernels, which take longer to launch than to run.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

T = TypeVar("T")


def recorded(work: Callable[[], T], pool: Any = None) -> tuple[Callable[[], None], T]:
    """A function that does `work`, and the tensors that it fills. `work` must have run before."""
    graph = torch.cuda.CUDAGraph()
    # Another thread pins the next batches meanwhile.
    with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
        result = work()
    return graph.replay, result


class ReplayedBody:
    """Layers from pixels to feature maps, recorded once for each shape of batch."""

    def __init__(self, layers: nn.Module) -> None:
        self._layers, self._pool = layers, torch.cuda.graph_pool_handle()
        self._recordings: dict[torch.Size, _Recording] = {}

    def __call__(self, pixels: Tensor) -> list[Tensor]:
        if pixels.shape not in self._recordings:
            self._recordings[pixels.shape] = _Recording(self._layers, pixels, self._pool)
        self._latest = self._recordings[pixels.shape]
        return self._latest.forward(pixels)

    def backward(self) -> None:
        """From the latest maps' gradients to the layers' own."""
        self._latest.backward()


class _Recording:
    def __init__(self, layers: nn.Module, pixels: Tensor, pool: Any) -> None:
        self._pixels, self._weights = pixels.clone(), list(layers.parameters())
        maps = layers(self._pixels)
        self._map_gradients = [torch.zeros_like(each) for each in maps]
        torch.autograd.backward(maps, self._map_gradients)
        del maps  # its autograd nodes would tie the weights to the default stream
        layers.zero_grad()

        self._forward, maps = recorded(lambda: layers(self._pixels), pool)
        self._backward, _ = recorded(
            lambda: torch.autograd.backward(maps, self._map_gradients), pool
        )
        self._maps = [each.detach().requires_grad_() for each in maps]
        self._gradients = [weight.grad for weight in self._weights]

    def forward(self, pixels: Tensor) -> list[Tensor]:
        self._pixels.copy_(pixels)
        self._forward()
        return self._maps

    def backward(self) -> None:
        for each, gradient in zip(self._maps, self._map_gradients, strict=True):
            gradient.copy_(each.grad)
            each.grad = None
        self._backward()
        for weight, own in zip(self._weights, self._gradients, strict=True):
            weight.grad = own

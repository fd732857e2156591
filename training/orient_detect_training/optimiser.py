"""The recipes' optimisers, behind one step."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from .cpu_tuning import WithoutBfloat16, has_bfloat16
from .cuda_graphs import recorded
from .recipe import Recipe

_LARGEST_GRADIENT = 35.0
_NARROWEST_MATRIX = 32


class Optimiser:
    """SGD alone, or Muon for the hidden layers' matrices with AdamW for the rest."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self._weights = list(network.parameters())
        has_muon = recipe.optimiser == "muon"
        others = [w for w in self._weights if not (has_muon and _is_hidden_matrix(w))]
        groups: list[dict[str, Any]] = [
            {"params": [w for w in others if w.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [w for w in others if w.ndim == 1], "weight_decay": 0},
        ]
        self._plain: torch.optim.Optimizer
        self._muon = None
        if has_muon:
            self._muon = _Muon(list(filter(_is_hidden_matrix, self._weights)), recipe.weight_decay)
            self._plain = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        else:
            self._plain = torch.optim.SGD(groups, momentum=0.9, nesterov=True)
        self._parts = [self._muon.directions, self._plain] if self._muon else [self._plain]

    def step(self, rate: float) -> None:
        """Apply and clear the gradients. A step that overflowed is left out."""
        if nn.utils.clip_grad_norm_(self._weights, _LARGEST_GRADIENT).isfinite():
            if self._muon:
                self._muon.step(rate)
            for group in self._plain.param_groups:
                group["lr"] = rate
            self._plain.step()
        for weight in self._weights:
            weight.grad = None

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        """Only the momenta: the settings are the recipe's."""
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict({**part.state_dict(), "state": state["state"]})


class _Muon:
    """Torch's Muon only finds each step's direction, which needs no rate and so can be replayed."""

    def __init__(self, weights: list[Tensor], weight_decay: float) -> None:
        self._weights, self._weight_decay = weights, weight_decay
        self._matrices = [_as_matrix(weight.detach()) for weight in weights]
        self._changes = [torch.zeros_like(matrix) for matrix in self._matrices]
        self._gradients = [torch.zeros_like(matrix) for matrix in self._matrices]
        for change, gradient in zip(self._changes, self._gradients, strict=True):
            change.grad = gradient
        # A decay of 1 clears the last step's changes.
        self.directions = torch.optim.Muon(
            self._changes, lr=1, weight_decay=1, adjust_lr_fn="match_rms_adamw"
        )
        self._replay: Callable[[], None] | None = None
        self._precision = nullcontext if has_bfloat16(weights[0].device) else WithoutBfloat16

    def step(self, rate: float) -> None:
        torch._foreach_copy_(
            self._gradients,
            [_as_matrix(torch.zeros_like(w) if w.grad is None else w.grad) for w in self._weights],
        )
        with self._precision():
            (self._replay or self.directions.step)()
            if self._changes[0].is_cuda and not self._replay:
                self._replay, _ = recorded(self.directions.step)
        torch._foreach_mul_(self._matrices, 1 - rate * self._weight_decay)
        torch._foreach_add_(self._matrices, self._changes, alpha=rate)


def _as_matrix(weight: Tensor) -> Tensor:
    """A view, since kernels are channels-last."""
    return weight.movedim(1, -1).view(len(weight), -1)


def _is_hidden_matrix(weight: Tensor) -> bool:
    """Not a bias, a depthwise kernel, the first layer or a small output layer."""
    return weight.ndim > 1 and min(weight.shape[:2]) >= _NARROWEST_MATRIX

"""Muon for the hidden layers' matrices and AdamW for the rest, behind one step."""

from typing import Any

import torch
from torch import Tensor, nn

_LARGEST_GRADIENT = 10.0
_NARROWEST_MATRIX = 32
_ADAM_RATE_FACTOR = 1


class Optimiser:
    def __init__(self, network: nn.Module, weight_decay: float) -> None:
        self._parameters = list(network.parameters())
        self._hidden = [weight for weight in self._parameters if _is_hidden_matrix(weight)]
        # Muon takes only matrices, so it gets views that share the kernels' memory.
        self._matrices = [_as_matrix(weight.detach()) for weight in self._hidden]
        assert all(
            m.data_ptr() == w.data_ptr() for m, w in zip(self._matrices, self._hidden, strict=True)
        ), "the network must be channels-last"
        others = [weight for weight in self._parameters if not _is_hidden_matrix(weight)]
        groups: list[dict[str, Any]] = [
            {"params": [weight for weight in others if weight.ndim > 1]},
            {"params": [weight for weight in others if weight.ndim == 1], "weight_decay": 0},
        ]
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.Muon(
                self._matrices, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=weight_decay, fused=True),
        ]

    def step(self, rate: float) -> None:
        """Apply and clear the gradients. A step that overflowed is left out."""
        if nn.utils.clip_grad_norm_(self._parameters, _LARGEST_GRADIENT, foreach=True).isfinite():
            for matrix, weight in zip(self._matrices, self._hidden, strict=True):
                matrix.grad = None if weight.grad is None else _as_matrix(weight.grad)
            for part, factor in zip(self._parts, (1, _ADAM_RATE_FACTOR), strict=True):
                for group in part.param_groups:
                    group["lr"] = rate * factor
                part.step()
        for weight in self._parameters:
            weight.grad = None

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _is_hidden_matrix(weight: Tensor) -> bool:
    """Not a bias, a depthwise kernel, the first layer or an output layer."""
    return weight.ndim > 1 and min(weight.shape[:2]) >= _NARROWEST_MATRIX


def _as_matrix(weight: Tensor) -> Tensor:
    return weight.movedim(1, -1).flatten(1)

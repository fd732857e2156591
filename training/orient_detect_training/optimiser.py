"""The recipes' optimisers, behind one step."""

from typing import Any

import torch
from torch import Tensor, nn

from .recipe import Recipe

_LARGEST_GRADIENT = 35.0
_NARROWEST_MATRIX = 32


class Optimiser:
    """SGD alone, or Muon for the hidden layers' matrices with AdamW for the rest."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self._weights = list(network.parameters())
        has_muon = recipe.optimiser == "muon"
        self._hidden = [w for w in self._weights if has_muon and _is_hidden_matrix(w)]
        # Muon takes only matrices, so it gets views of the channels-last kernels.
        self._matrices = [w.detach().movedim(1, -1).view(len(w), -1) for w in self._hidden]
        others = [w for w in self._weights if not (has_muon and _is_hidden_matrix(w))]
        groups: list[dict[str, Any]] = [
            {"params": [w for w in others if w.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [w for w in others if w.ndim == 1], "weight_decay": 0},
        ]
        self._parts: list[torch.optim.Optimizer]
        if has_muon:
            muon = torch.optim.Muon(
                self._matrices, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"
            )
            self._parts = [muon, torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)]
        else:
            self._parts = [torch.optim.SGD(groups, momentum=0.9, nesterov=True)]

    def step(self, rate: float) -> None:
        """Apply and clear the gradients. A step that overflowed is left out."""
        if nn.utils.clip_grad_norm_(self._weights, _LARGEST_GRADIENT).isfinite():
            for matrix, weight in zip(self._matrices, self._hidden, strict=True):
                matrix.grad = None if weight.grad is None else weight.grad.movedim(1, -1).flatten(1)
            for part in self._parts:
                for group in part.param_groups:
                    group["lr"] = rate
                part.step()
        for weight in self._weights:
            weight.grad = None

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _is_hidden_matrix(weight: Tensor) -> bool:
    """Not a bias, a depthwise kernel, the first layer or a small output layer."""
    return weight.ndim > 1 and min(weight.shape[:2]) >= _NARROWEST_MATRIX

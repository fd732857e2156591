"""A network in training: its weights, their running mean and its optimiser."""

import copy
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from orient_detect.networks.detector import Detector
from orient_detect.networks.head import Cells

from .cpu_tuning import avoid_slow_kernels, has_bfloat16, keep_freed_memory
from .cuda_graphs import ReplayedBody
from .feed.batch import Batch
from .losses import detection_loss
from .optimiser import Optimiser
from .recipe import Recipe
from .sharpness import uphill
from .teacher import Teacher
from .team import Team

_AVERAGED_STEPS = 300


@dataclass
class Spent:
    steps: int = 0
    seconds: float = 0
    pixels: int = 0


class Learner:
    def __init__(
        self, network: Detector, recipe: Recipe, team: Team, teacher: Teacher | None = None
    ) -> None:
        self._network = network.to(team.device).channels_last().train(not recipe.keeps_statistics)
        self.averaged = copy.deepcopy(network).eval().requires_grad_(False)
        self.spent = Spent()
        self._recipe, self._team, self._teacher = recipe, team, teacher
        self._optimiser = Optimiser(network, recipe)
        self._averages, self._weights = (
            [value for value in each.state_dict().values() if value.is_floating_point()]
            for each in (self.averaged, network)
        )
        self._autocast = partial(
            torch.autocast,
            team.device.type,
            torch.bfloat16,
            enabled=has_bfloat16(team.device),
            cache_enabled=False,  # a recording must cast the weights anew at each replay
        )
        self._body: nn.Module | ReplayedBody = nn.Sequential(network.backbone, network.neck)
        if team.device.type == "cuda" and not recipe.augmentation.size_jitter:  # too many shapes
            self._body = ReplayedBody(self._body)
        if team.device.type == "cpu":
            keep_freed_memory()
            avoid_slow_kernels(network)

    @property
    def imitates_parent(self) -> bool:
        return bool(self._teacher and self._teacher.has_parent)

    def learn(self, batch: Batch, progress: float) -> float:
        """Take one step, and return its loss."""
        batch, recipe = batch.to(self._team.device), self._recipe
        loss = self._backward(batch)
        if recipe.sharpness_radius:
            with uphill(self._network, recipe.sharpness_radius):
                self._backward(batch)
        value = loss.item()  # now, so that a GPU takes the step while the next batch is fetched
        self._team.average_gradients(self._network)
        images = len(batch.pixels) * self._team.size if recipe.optimiser == "sgd" else 1
        rate = recipe.rate_at(self.spent.steps, progress)
        self._optimiser.step(images * rate)
        if self._teacher:
            self._teacher.draw_back(self._network, self.spent.steps, rate / recipe.rate)

        # A young run changes fast, so its mean reaches back only a tenth of the way.
        span = min(1 + self.spent.steps / 10, _AVERAGED_STEPS)
        torch._foreach_lerp_(self._averages, self._weights, 1 / span)
        self.spent.steps += 1
        self.spent.pixels += batch.pixels[:, 0].numel() * self._team.size
        return value

    def _backward(self, batch: Batch) -> Tensor:
        """Fill the gradients, and return the loss on the labels."""
        with self._autocast():
            cells = self._network.head(self._body(batch.pixels.float()))
        loss, straying = self._losses(cells, batch)
        torch.autograd.backward(loss + straying)
        if isinstance(self._body, ReplayedBody):
            self._body.backward()
        return loss

    def _losses(self, cells: Cells, batch: Batch) -> tuple[Tensor, Tensor]:
        """On the labels, and for straying from a teacher."""
        head, background, straying = self._network.head, None, torch.zeros(())
        if self._teacher:
            with self._autocast():
                seen = self._teacher.look(batch.pixels)
            background, straying = self._teacher.advice(head, cells, seen, batch)
        as_published = self._recipe.loss_as_published
        return detection_loss(head, cells, batch, background, as_published=as_published), straying

    def state_dict(self) -> dict[str, Any]:
        return {
            "network": self._network.state_dict(),
            "averaged": self.averaged.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "spent": asdict(self.spent),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self.averaged.load_state_dict(state["averaged"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.spent = Spent(**state["spent"])

"""Train a network until its budget is spent or it is told to stop."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from torch.utils.data import DataLoader

from orient_detect.card import Card
from orient_detect.cores import core_count

from .datasets.labels import Dataset
from .feed.batch import Batch
from .feed.stream import CropStream
from .keeper import Keeper
from .learner import Learner, Spent
from .recipe import Augmentation, Budget, Recipe
from .team import Team


class Progress(NamedTuple):
    share: float
    seconds_left: float
    loss: float
    scores: dict[str, Any] | None  # when they were just measured


@dataclass
class Trainer:
    taught: Dataset
    card: Card
    recipe: Recipe
    budget: Budget
    team: Team
    seed: int

    def __post_init__(self) -> None:
        self._epoch_pixels = sum(math.prod(image.size) for image in self.taught.images)

    def run(
        self, learner: Learner, keeper: Keeper, should_stop: Callable[[], bool]
    ) -> Iterator[Progress]:
        """Train step by step, from the checkpoint if there is one."""
        if state := self.team.from_leader(keeper.checkpoint.load()):
            learner.load_state_dict(state)
            keeper.resume(state)
        spent = learner.spent
        started = time.monotonic() - spent.seconds
        share, augmentation = self.share_of(spent), None
        while True:
            if augmentation != (augmentation := self.recipe.augmentation_at(share)):
                batches = self.batches(augmentation, learner)
            loss = learner.learn(next(batches), share)
            spent.seconds = time.monotonic() - started
            share, scores = (
                self.team.from_leader(1 if should_stop() else self.share_of(spent)),
                None,
            )
            if self.team.leads:
                scores = keeper.after_step(learner, self.record(spent), is_last=share == 1)
            yield Progress(share, spent.seconds * (1 / share - 1), loss, scores)
            if share == 1:
                return

    def share_of(self, spent: Spent) -> float:
        return self.budget.share_spent(spent.seconds, spent.pixels / self._epoch_pixels)

    def batches(self, augmentation: Augmentation, learner: Learner) -> Iterator[Batch]:
        team = self.team
        seed = [self.seed, team.rank, learner.spent.steps]
        stream = CropStream(
            self.taught, self.card, self.recipe, augmentation, seed, learner.imitates_parent
        )
        # On a CPU the network needs every core. A GPU needs them all to feed it.
        loaders = 0 if team.device.type == "cpu" else max(core_count() // team.local_size - 1, 0)
        is_cuda = team.device.type == "cuda"
        return iter(DataLoader(stream, batch_size=None, num_workers=loaders, pin_memory=is_cuda))

    def record(self, spent: Spent) -> dict[str, Any]:
        return {
            "minutes": round(spent.seconds / 60, 1),
            "epochs": round(spent.pixels / self._epoch_pixels, 2),
            "steps": spent.steps,
            "device": self.team.device.type,
            "processes": self.team.size,
        }

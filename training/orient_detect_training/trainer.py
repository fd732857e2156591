"""Train a network until its budget is spent, keeping the best model and a way to resume."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from torch.utils.data import DataLoader

from orient_detect.card import Card
from orient_detect.cores import core_count
from orient_detect.networks.detector import Detector

from .checkpoint import Checkpoint
from .datasets.labels import Dataset
from .export import save_model
from .feed.batch import Batch
from .feed.stream import CropStream
from .learner import Learner
from .recipe import Augmentation, Budget, Recipe
from .team import Team
from .validation import merit, validated

_FEW_IMAGES = 200
_CHECKPOINT_SECONDS = 20
_FIRST_VALIDATION_SECONDS = 60
_VALIDATION_SECONDS = 1200


class Progress(NamedTuple):
    share: float
    seconds_left: float
    loss: float
    scores: dict[str, Any] | None  # when they were just measured


@dataclass
class Trainer:
    taught: Dataset
    withheld: Dataset
    card: Card
    recipe: Recipe
    budget: Budget
    team: Team
    seed: int

    def run(self, network: Detector, output: Path, checkpoint: Checkpoint) -> Iterator[Progress]:
        """Train step by step, from the checkpoint if there is one."""
        self._epoch_pixels = sum(math.prod(image.size) for image in self.taught.images)
        # The statistics of a few images would undo what a parent's batch norms have learned.
        is_few = bool(self.card.parent) and len(self.taught.images) < _FEW_IMAGES
        self._learner = learner = Learner(network, self.recipe, self.team, keeps_statistics=is_few)
        self._best_merit = -math.inf
        if state := self.team.from_leader(checkpoint.load()):
            learner.load_state_dict(state)
            self._best_merit = state["best_merit"] if output.exists() else -math.inf
        spent = learner.spent
        started = time.monotonic() - spent.seconds
        share, augmentation = self._share_spent(), None
        while True:
            if augmentation != (augmentation := self.recipe.augmentation_at(share)):
                batches = self._batches(augmentation)
            loss = learner.learn(next(batches), share)
            before, spent.seconds = spent.seconds, time.monotonic() - started
            share, scores = self.team.from_leader(self._share_spent()), None
            if self.team.leads:
                if share == 1 or _validations_by(before) < _validations_by(spent.seconds):
                    scores = self._keep_if_best(output, checkpoint)
                elif before // _CHECKPOINT_SECONDS < spent.seconds // _CHECKPOINT_SECONDS:
                    self._save(checkpoint)
                if share == 1:
                    checkpoint.path.unlink()
            yield Progress(share, spent.seconds * (1 / share - 1), loss, scores)
            if share == 1:
                return

    def _share_spent(self) -> float:
        spent = self._learner.spent
        return self.budget.share_spent(spent.seconds, spent.pixels / self._epoch_pixels)

    def _batches(self, augmentation: Augmentation) -> Iterator[Batch]:
        team = self.team
        seed = [self.seed, team.rank, self._learner.spent.steps]
        stream = CropStream(self.taught, self.card, self.recipe, augmentation, seed)
        # On a CPU the network needs every core. A GPU needs them all to feed it.
        loaders = 0 if team.device.type == "cpu" else max(core_count() // team.local_size - 1, 0)
        return iter(DataLoader(stream, batch_size=None, num_workers=loaders))

    def _save(self, checkpoint: Checkpoint) -> None:
        checkpoint.save({**self._learner.state_dict(), "best_merit": self._best_merit})

    def _keep_if_best(self, output: Path, checkpoint: Checkpoint) -> dict[str, Any]:
        self._save(checkpoint)  # first, so that a model on disk can always be resumed
        spent, network = self._learner.spent, self._learner.averaged
        record = {
            "minutes": round(spent.seconds / 60, 1),
            "epochs": round(spent.pixels / self._epoch_pixels, 2),
            "steps": spent.steps,
            "device": self.team.device.type,
            "processes": self.team.size,
        }
        card = replace(self.card, training={**record, **self.card.training})
        card = validated(network, card, self.taught, self.withheld, self.recipe.test_scales)
        if (worth := merit(card.scores)) >= self._best_merit:
            self._best_merit = worth
            save_model(network, card, output)
            self._save(checkpoint)
        return card.scores


def _validations_by(seconds: float) -> int:
    """The first comes early, so that a killed run leaves a model. Then the gaps widen."""
    early = sum(seconds >= _FIRST_VALIDATION_SECONDS * factor for factor in (1, 4, 10))
    return early + int(seconds // _VALIDATION_SECONDS)

"""Train a network until its budget is spent, keeping the best model and a way to resume."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from torch.utils.data import DataLoader

from orient_detect.card import Card
from orient_detect.cores import core_count
from orient_detect.imagery import ArrayImagery
from orient_detect.networks.detector import Detector
from orient_detect.runners.torch_runner import TorchRunner
from orient_detect.search import Search

from .calibration import count_thresholds
from .checkpoint import Checkpoint
from .crops import Batch, CropStream
from .evaluation import Evaluation
from .export import save_model
from .labels import Dataset
from .learner import Learner
from .recipe import Budget, Recipe
from .team import Team

_CHECKPOINT_SECONDS = 60
_VALIDATION_SECONDS = 900
_LOWEST_SCORE = 0.02
_LABELS_FOR_FULL_SAY = 50


class Progress(NamedTuple):
    share: float
    loss: float
    scores: dict[str, Any] | None = None  # on withheld scenes, when they were just measured


@dataclass
class Trainer:
    dataset: Dataset
    card: Card
    output: Path
    budget: Budget
    team: Team
    recipe: Recipe = field(default_factory=Recipe)
    seed: int = 0

    def __post_init__(self) -> None:
        self._taught, self._withheld = self.dataset.split()
        self._epoch_pixels = sum(image.pixel_count() for image in self._taught.images)
        self._checkpoint = Checkpoint(self.output, self.card)
        self._best_merit = 0.0

    def run(self, first_network: Callable[[], Detector]) -> Iterator[Progress]:
        """Train step by step. If a checkpoint is there, it replaces the first network's weights."""
        state = self.team.from_leader(self._checkpoint.load())
        learner = Learner(first_network(), self.recipe, self.team)
        if state:
            learner.load_state_dict(state)
            self._best_merit = state["best_merit"]
        spent = learner.spent
        started = time.monotonic() - spent.seconds
        share = self._share_spent(learner)
        batches = self._batches(seed=self.seed + spent.steps)
        while True:
            loss = learner.learn(next(batches), share)
            before, spent.seconds = spent.seconds, time.monotonic() - started
            share = self.team.from_leader(self._share_spent(learner))
            scores = None
            if self.team.leads:
                if share == 1 or _crossed(_VALIDATION_SECONDS, before, spent.seconds):
                    scores = self._keep_if_best(learner)
                if _crossed(_CHECKPOINT_SECONDS, before, spent.seconds):
                    self._checkpoint.save({**learner.state_dict(), "best_merit": self._best_merit})
                if share == 1:
                    self._checkpoint.path.unlink(missing_ok=True)
            yield Progress(share, loss, scores)
            if share == 1:
                return

    def _share_spent(self, learner: Learner) -> float:
        spent = learner.spent
        return self.budget.share_spent(spent.seconds, spent.pixels / self._epoch_pixels)

    def _batches(self, seed: int) -> Iterator[Batch]:
        recipe, team = self.recipe, self.team
        stream = CropStream(self._taught, self.card, recipe, [seed, team.rank])
        # On a CPU the network needs every core. A GPU needs them all to feed it.
        loaders = 0 if team.device.type == "cpu" else max(core_count() // team.size - 1, 0)
        return iter(DataLoader(stream, batch_size=None, num_workers=loaders))

    def _keep_if_best(self, learner: Learner) -> dict[str, Any] | None:
        spent = learner.spent
        record = {
            "minutes": round(spent.seconds / 60, 1),
            "epochs": round(spent.pixels / self._epoch_pixels, 2),
            "steps": spent.steps,
            "device": self.team.device.type,
        }
        card = replace(self.card, training={**record, **self.card.training})
        if self._withheld.images:
            card = self._scored(learner.averaged, card)
        merit = _merit(card.scores)
        if merit >= self._best_merit or not self.output.exists():
            self._best_merit = merit
            save_model(learner.averaged, card, self.output)
        return card.scores or None

    def _scored(self, network: Detector, card: Card) -> Card:
        search = Search(TorchRunner(network, self.team.device.type), card, _LOWEST_SCORE)
        found = [search.everything(ArrayImagery(image.read())) for image in self._withheld.images]
        evaluation = Evaluation(self._withheld, found)
        thresholds = count_thresholds(card.classes, evaluation.rankings(0.5))
        return replace(card, scores=evaluation.summary(), thresholds=thresholds)


def _crossed(period: float, before: float, now: float) -> bool:
    return before // period < now // period


def _merit(scores: dict[str, Any]) -> float:
    """A class with a handful of labels scores by luck, so it has less say."""
    rows = scores.get("classes", {}).values()
    return float(
        sum((r["ap50"] + r["ap75"]) * min(r["labels"] / _LABELS_FOR_FULL_SAY, 1) for r in rows)
    )

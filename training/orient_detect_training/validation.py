"""Score and calibrate a network in training, with the same search that users run."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from orient_detect.card import Card
from orient_detect.model_file import Model
from orient_detect.networks.detector import Detector
from orient_detect.runners import Runner, open_runner
from orient_detect.runners.torch_runner import TorchRunner

from .datasets.labels import Dataset
from .scoring.calibration import count_thresholds, thresholds_to_lean_on
from .scoring.comparison import Tallies, comparison, tallies
from .scoring.evaluation import Evaluation, evaluate
from .scoring.metrics import precision_summary
from .sources import MOST_STAND_INS, Split

log = logging.getLogger("orient_detect")

_LABELS_FOR_FULL_SAY, _LABELS_TO_CHOOSE_BY = 50, 10
_MOST_PIXELS = 10**9  # searched for thresholds, with even the faintest boxes held in memory


class Validator:
    def __init__(self, split: Split, parent: Model | None, scales: Sequence[float]) -> None:
        self.is_withheld = split.is_withheld
        self._split, self._parent, self._scales = split, parent, scales
        # On ground without the new classes, a model that has not learned them yet would win.
        counts = Counter(split.scored.classes[label] for label in split.scored.teachable_boxes()[1])
        new = set(split.taught.classes) - set(parent.card.classes) if parent else ()
        self.can_choose = split.is_withheld and all(counts[n] >= _LABELS_TO_CHOOSE_BY for n in new)
        self._before: Tallies | None = None

    def __call__(self, network: Detector, card: Card) -> Card:
        """`card` with scores and thresholds. Those that it comes with are inherited."""
        if not len(self._split.scored.teachable_boxes()[1]):
            return replace(card, scores={"comparison": comparison(None, {})})
        runner = TorchRunner(network, next(network.parameters()).device.type)
        return self._scored(card, self._raw(runner, card, self._split.scored))

    def with_all_scenes(self, model: Model, device: str) -> Card:
        """The model's card, with thresholds that the taught images have a say in too."""
        card, runner, split = model.card, open_runner(model, device), self._split
        pixels = sum(math.prod(image.size) for image in split.taught.images)
        sample = replace(split.taught, images=split.taught.images[:: pixels // _MOST_PIXELS + 1])
        log.warning("Searching %d images to set the thresholds.", len(sample.images))
        taught, withheld = (self._raw(runner, card, each) for each in (sample, split.scored))
        priors = thresholds_to_lean_on(card, taught, withheld)
        return self._scored(replace(card, thresholds=priors), withheld)

    def _raw(self, runner: Runner, card: Card, dataset: Dataset) -> Evaluation:
        return evaluate(runner, replace(card, thresholds={}), dataset, self._scales)

    def _scored(self, card: Card, raw: Evaluation) -> Card:
        card = replace(card, thresholds=count_thresholds(card, raw))
        scored_on, compared = "training images", comparison(None, {})
        if self.is_withheld:
            if self._parent and not self._before:
                self._before = parent_tallies(self._parent, self._split.scored, card.gsd_m)
            scored_on = "withheld images"
            compared = comparison(self._before, tallies(raw.calibrated(card)))
        scores = {"scored_on": scored_on, **precision_summary(raw), "comparison": compared}
        return replace(card, scores=scores)


def parent_tallies(parent: Model, dataset: Dataset, gsd_m: float | None) -> Tallies:
    """At the parent's own pixel size, as a user would have run it."""
    zoom = gsd_m / parent.card.gsd_m if gsd_m and parent.card.gsd_m else 1
    return tallies(evaluate(open_runner(parent, "cpu"), parent.card, dataset, zoom=zoom))


def parent_recalls(parent: Model, split: Split) -> dict[str, float]:
    """The share of each class's labels that the parent finds, in a sample of what is taught."""
    images = [image for image in split.taught.images if image.teachable.any()]
    sample = replace(split.taught, images=images[:: len(images) // MOST_STAND_INS + 1])
    rows = parent_tallies(parent, sample, None) if images else {}
    return {name: row["found"] / (row["found"] + row["missed"]) for name, row in rows.items()}


def merit(scores: dict[str, Any]) -> float:
    """A class with a handful of labels scores by luck, so it has less say."""
    rows = scores.get("classes", {}).values()
    return float(
        sum((r["ap50"] + r["ap75"]) * min(r["labels"] / _LABELS_FOR_FULL_SAY, 1) for r in rows)
    )

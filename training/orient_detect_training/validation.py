"""Score and calibrate a network in training, with the same search that users run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from orient_detect.card import Card
from orient_detect.networks.detector import Detector
from orient_detect.runners.torch_runner import TorchRunner

from .datasets.labels import Dataset
from .scoring.calibration import count_thresholds
from .scoring.evaluation import evaluate
from .scoring.metrics import precision_summary

_MOST_TAUGHT_IMAGES = 50
_LABELS_FOR_FULL_SAY = 50


def validated(
    network: Detector, card: Card, taught: Dataset, withheld: Dataset, scales: Sequence[float]
) -> Card:
    """`card` with scores and thresholds. With nothing withheld, the taught images stand in."""
    dataset, scored_on = withheld, "withheld images"
    if not len(withheld.teachable_boxes()[1]):
        labelled = [image for image in taught.images if image.teachable.any()]
        images = labelled[:: len(labelled) // _MOST_TAUGHT_IMAGES + 1]
        dataset, scored_on = replace(taught, images=images), "training images"
    runner = TorchRunner(network, next(network.parameters()).device.type)
    evaluation = evaluate(runner, card, dataset, scales)
    scores = {"scored_on": scored_on, **precision_summary(evaluation)}
    return replace(card, scores=scores, thresholds=count_thresholds(card.classes, evaluation))


def merit(scores: dict[str, Any]) -> float:
    """A class with a handful of labels scores by luck, so it has less say."""
    rows = scores["classes"].values()
    return float(
        sum((r["ap50"] + r["ap75"]) * min(r["labels"] / _LABELS_FOR_FULL_SAY, 1) for r in rows)
    )

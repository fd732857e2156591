"""How good a model is on labelled images."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from orient_detect.errors import LabelError
from orient_detect.model_file import Model
from orient_detect.runners import open_runner
from orient_detect.settings import Settings

from ..datasets.labels import Dataset
from .evaluation import Evaluation, OpenImage, decoded, evaluate
from .metrics import full_summary

log = logging.getLogger("orient_detect")


def score_dataset(
    model: Model,
    dataset: Dataset,
    settings: Settings,
    device: str = "auto",
    progress: Callable[[float], None] | None = None,
    open_image: OpenImage = decoded,
) -> tuple[Evaluation, dict[str, Any]]:
    card = model.card
    labelled = [dataset.classes[label] for label in np.unique(dataset.teachable_boxes()[1])]
    if not labelled:
        raise LabelError(
            "There are no labels that count; difficult ones, and those off reviewed ground, "
            "are never scored."
        )
    unknown = [name for name in labelled if name not in card.classes]
    if unknown:
        log.warning("The model does not know %s, which therefore score 0.", ", ".join(unknown))
    runner = open_runner(model, device)
    evaluation = evaluate(
        runner, card, dataset, settings.scales, progress, open_image, is_thorough=settings.thorough
    )
    return evaluation, full_summary(evaluation, card, settings.conf)

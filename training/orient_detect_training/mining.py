"""Find the background that a model takes for objects, so that training aims at it."""

import logging
from dataclasses import replace

import numpy as np

from orient_detect.card import Card
from orient_detect.runners import Runner

from .datasets.labels import Dataset
from .scoring.evaluation import evaluate

log = logging.getLogger("orient_detect")

_LEAST_SCORE = 0.25
_MOST_OVERLAP = 0.1  # with more, it is a loose box on a real object
_SHORTEST = 56  # pixels; a shorter false box is too often a vehicle that nobody labelled


def with_hard_background(dataset: Dataset, runner: Runner, card: Card) -> Dataset:
    """The model's false boxes become rejected ones. Every object must be labelled."""
    log.warning("Searching %d images for hard background first.", len(dataset.images))
    seen = evaluate(runner, card, dataset, least_score=_LEAST_SCORE)
    is_false = (seen.in_any_class.overlaps < _MOST_OVERLAP) & (seen.found.boxes[:, 2] >= _SHORTEST)
    boxes, owners = seen.found.boxes[is_false], seen.found_images[is_false]
    images = [
        replace(image, rejected=np.concatenate([image.rejected, boxes[owners == number]]))
        for number, image in enumerate(dataset.images)
    ]
    return replace(dataset, images=images)

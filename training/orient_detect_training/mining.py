"""Find the background that a model takes for objects, so that training aims at it."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from orient_detect.boxes import Detections, Floats
from orient_detect.card import Card
from orient_detect.imagery import ArrayImagery
from orient_detect.runners import Runner
from orient_detect.search import Search
from orient_detect.tile_search import TileSearch

from .datasets.files import read_image
from .datasets.labels import Dataset, LabelledImage
from .feed.stream import SCALE_LIMITS
from .scoring.evaluation import best_matches
from .searching import for_each_image, found_enlarged
from .team import Team

log = logging.getLogger("orient_detect")

_LEAST_SCORE = 0.25
_MOST_OVERLAP = 0.1  # with more, it is a loose box on a real object
_SHORTEST = 56  # pixels; a shorter false box is too often a vehicle that nobody labelled
_LEAST_ZOOM = 1.5  # with less, the same boxes come up again


def with_hard_background(dataset: Dataset, runner: Runner, card: Card, team: Team) -> Dataset:
    """The model's false boxes become rejected ones. Every object must be labelled."""
    if team.leads:
        log.warning("Searching %d images for hard background first.", len(dataset.images))
    search = Search(TileSearch(runner, card, _LEAST_SCORE))
    false = team.shared_out(partial(for_each_image, partial(_false_boxes, search)), dataset.images)
    images = [
        replace(image, rejected=np.concatenate([image.rejected, boxes]))
        for image, boxes in zip(dataset.images, false, strict=True)
    ]
    return replace(dataset, images=images)


def _false_boxes(search: Search, image: LabelledImage) -> Floats:
    """A coarse image is also searched enlarged, as it would be on a map."""
    gsd_m, imagery = search.in_tiles.card.gsd_m, ArrayImagery(read_image(image.path))
    on_map = min(image.gsd_m / gsd_m, SCALE_LIMITS[1]) if image.gsd_m and gsd_m else 1
    parts = []
    for zoom in (1, on_map) if on_map >= _LEAST_ZOOM else (1,):
        found = found_enlarged(search, imagery, zoom)
        parts.append(found[found.boxes[:, 2] * zoom >= _SHORTEST])
    found = Detections.joined(parts)
    return found[best_matches(image, found)[1].overlaps < _MOST_OVERLAP].boxes

"""Match detections with labels by exact overlap, under DOTA's rules."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orient_detect.boxes import Bools, Detections, Floats, Ints
from orient_detect.card import Card
from orient_detect.imagery import ArrayImagery, Imagery
from orient_detect.neighbours import pairs_between
from orient_detect.overlap import iou_with_outlines
from orient_detect.runners import Runner
from orient_detect.search import Search
from orient_detect.tile_search import TileSearch
from orient_detect.tiny_objects import has_tiny_objects

from ..datasets.files import read_image, read_zones
from ..datasets.labels import Dataset, LabelledImage
from ..searching import for_each_image, found_enlarged

LOWEST_SCORE = 0.01

OpenImage = Callable[[Path], AbstractContextManager[Imagery]]


class Matches(NamedTuple):
    """For each detection, the label that it overlaps most."""

    overlaps: Floats
    targets: Ints  # meaningless where the overlap is 0


class Ranking(NamedTuple):
    """One class's detections, best first, without those that lie on ignored labels."""

    rows: Ints  # into the evaluation's detections
    scores: Floats
    hits: Bools
    label_count: int


class Evaluation:
    """All images' detections, best first, and all their labels, in flat arrays."""

    def __init__(self, dataset: Dataset, found: Sequence[Detections]) -> None:
        self.dataset, self._found_by_image = dataset, found
        images, numbers = dataset.images, np.arange(len(dataset.images))
        label_counts = [len(image.labels) for image in images]
        self.truth = Detections(
            np.concatenate([image.boxes for image in images]),
            np.ones(sum(label_counts)),
            np.concatenate([image.labels for image in images]),
        )
        self.truth_images = np.repeat(numbers, label_counts)
        self.ignored = np.concatenate([image.ignored for image in images])

        everything = Detections.joined(found)
        order = np.argsort(-everything.scores, kind="stable")
        self.found = everything[order]
        self.found_images = np.repeat(numbers, list(map(len, found)))[order]
        first_labels = (np.cumsum(label_counts) - label_counts)[self.found_images]
        self.in_class, self.in_any_class = (
            Matches(
                np.concatenate([part.overlaps for part in parts])[order],
                np.concatenate([part.targets for part in parts])[order] + first_labels,
            )
            for parts in zip(*map(best_matches, images, found), strict=True)
        )

    def calibrated(self, card: Card) -> "Evaluation":
        """The same detections, if their scores are raw."""
        found = [
            replace(f, scores=card.calibrated(f.scores, f.labels)) for f in self._found_by_image
        ]
        return Evaluation(self.dataset, found)

    def rankings(self, least_iou: float) -> dict[str, Ranking]:
        """For each class that has labels. Of several boxes on one label, the best is the hit."""
        overlaps, targets = self.in_class
        matched = np.flatnonzero(overlaps >= least_iou)
        hits, counts = np.zeros(len(self.found), bool), np.ones(len(self.found), bool)
        hits[matched[np.unique(targets[matched], return_index=True)[1]]] = True
        counts[matched] = ~self.ignored[targets[matched]]
        rankings = {}
        for label, count in enumerate(np.bincount(self.truth.labels[~self.ignored]).tolist()):
            if count:
                rows = np.flatnonzero(counts & (self.found.labels == label))
                ranking = Ranking(rows, self.found.scores[rows], hits[rows], count)
                rankings[self.dataset.classes[label]] = ranking
        return rankings


def decoded(path: Path) -> AbstractContextManager[Imagery]:
    """By OpenCV, for where there is no GDAL. The two decode a JPEG a little differently."""
    return nullcontext(ArrayImagery(read_image(path)))


def evaluate(
    runner: Runner,
    card: Card,
    dataset: Dataset,
    scales: Sequence[float] = (1,),
    progress: Callable[[float], None] | None = None,
    open_image: OpenImage = decoded,
    zoom: float = 1,
    *,
    is_thorough: bool = False,
) -> Evaluation:
    """Search every image at its own pixel size, or enlarged by `zoom`."""
    dataset = dataset.led_by(card.classes)
    in_tiles = TileSearch(runner, card, LOWEST_SCORE)

    def search_image(image: LabelledImage) -> Detections:
        with open_image(image.path) as imagery:
            is_scaled_on_map = image.is_map_chip and image.gsd_m
            is_tiny = not is_scaled_on_map and has_tiny_objects(in_tiles, imagery)
            search = Search(in_tiles, None, scales, is_thorough, looks_closely=is_tiny)
            found = found_enlarged(search, imagery, zoom)
        return _on_reviewed_ground(found, image, dataset) if image.is_map_chip else found

    return Evaluation(dataset, for_each_image(search_image, dataset.images, progress))


def _on_reviewed_ground(found: Detections, image: LabelledImage, dataset: Dataset) -> Detections:
    """A box on a label stays too, though its centre may lie just across the edge."""
    assert image.zones
    x, y = np.clip(found.boxes[:, :2], 0, np.subtract(image.size, 1)).astype(int).T
    is_reviewed = dataset.is_reviewed()[read_zones(image.zones)[y, x], found.labels]
    return found[is_reviewed | (best_matches(image, found)[0].overlaps >= 0.5)]


def best_matches(image: LabelledImage, found: Detections) -> tuple[Matches, Matches]:
    """Among the labels of the detection's own class, and among all."""
    rows, targets = pairs_between(found.boxes, image.boxes)
    overlaps = iou_with_outlines(found.boxes[rows], image.outlines[targets])

    def best_of(overlaps: Floats) -> Matches:
        best = Matches(np.zeros(len(found)), np.zeros(len(found), np.int64))
        np.maximum.at(best.overlaps, rows, overlaps)
        is_best = overlaps == best.overlaps[rows]
        best.targets[rows[is_best]] = targets[is_best]
        return best

    return best_of(overlaps * (found.labels[rows] == image.labels[targets])), best_of(overlaps)

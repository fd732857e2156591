"""Score detections against labels by exact rotated overlap, under DOTA's rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from orient_detect.boxes import Bools, Detections, Floats, Ints
from orient_detect.merge import close_pairs
from orient_detect.overlap import iou

from .labels import Dataset, LabelledImage


@dataclass(frozen=True)
class Ranking:
    """One class's detections, best first, without those that lie on ignored labels."""

    scores: Floats
    hits: Bools
    label_count: int

    def average_precision(self) -> float:
        """The area under the precision envelope (VOC 2012), in percent."""
        precision = np.cumsum(self.hits) / np.arange(1, len(self.hits) + 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float(100 * envelope[self.hits].sum() / self.label_count)


class Evaluation:
    def __init__(self, dataset: Dataset, found: Sequence[Detections]) -> None:
        """`found` has the detections of each of the dataset's images."""
        images = dataset.images
        self._classes = dataset.classes
        self._labels = np.concatenate([image.labels for image in images])
        self._ignored = np.concatenate([image.ignored for image in images])
        firsts = np.cumsum([0, *(len(image.labels) for image in images[:-1])])
        overlaps, targets = zip(*map(_best_matches, images, found), strict=True)
        everything = Detections.joined(found)
        order = np.argsort(-everything.scores, kind="stable")
        self._found = everything[order]
        self._overlaps = np.concatenate(overlaps)[order]
        self._targets = np.concatenate(list(map(np.add, targets, firsts)))[order]

    def rankings(self, least_iou: float) -> dict[str, Ranking]:
        """For each class that has labels."""
        matched = np.flatnonzero(self._overlaps >= least_iou)
        hits, counts = np.zeros(len(self._found), bool), np.ones(len(self._found), bool)
        hits[matched[np.unique(self._targets[matched], return_index=True)[1]]] = True
        counts[matched] = ~self._ignored[self._targets[matched]]
        rankings = {}
        for label, count in zip(
            *np.unique(self._labels[~self._ignored], return_counts=True), strict=True
        ):
            rows = counts & (self._found.labels == label)
            rankings[self._classes[label]] = Ranking(
                self._found.scores[rows], hits[rows], int(count)
            )
        return rankings

    def summary(self) -> dict[str, Any]:
        loose, strict = self.rankings(0.5), self.rankings(0.75)
        classes = {
            name: {
                "labels": ranking.label_count,
                "ap50": round(ranking.average_precision(), 1),
                "ap75": round(strict[name].average_precision(), 1),
            }
            for name, ranking in loose.items()
        }
        means = {
            key: round(sum(row[key] for row in classes.values()) / max(len(classes), 1), 1)
            for key in ("ap50", "ap75")
        }
        return {**means, "classes": classes}


def _best_matches(image: LabelledImage, found: Detections) -> tuple[Floats, Ints]:
    """For each detection, its highest overlap with a label of its class, and which label."""
    first, second = close_pairs(np.concatenate([found.boxes, image.boxes]))
    rows, targets = np.minimum(first, second), np.maximum(first, second) - len(found)
    is_mixed = (rows < len(found)) & (targets >= 0)
    rows, targets = rows[is_mixed], targets[is_mixed]
    overlaps = iou(found.boxes[rows], image.boxes[targets])
    overlaps[found.labels[rows] != image.labels[targets]] = 0
    best_overlaps, best_targets = np.zeros(len(found)), np.zeros(len(found), np.int64)
    np.maximum.at(best_overlaps, rows, overlaps)
    is_best = overlaps == best_overlaps[rows]
    best_targets[rows[is_best]] = targets[is_best]
    return best_overlaps, best_targets

"""What goes wrong at one threshold: confused classes, false boxes and missed objects."""

from typing import NamedTuple

import numpy as np

from orient_detect.boxes import Bools, Floats, Ints

from .evaluation import Evaluation

_LEAST_IOU = 0.5


class Mistake(NamedTuple):
    image: int
    box: Floats
    words: str


class Mistakes:
    """Each label is claimed by at most one box: one of its own class first, else of any class."""

    def __init__(self, evaluation: Evaluation, threshold: float) -> None:
        self._evaluation, self._names = evaluation, evaluation.dataset.classes
        is_counted = evaluation.found.scores >= threshold
        self._claims = np.full(len(evaluation.found), -1)
        is_free, is_excused = ~evaluation.ignored, np.zeros(len(evaluation.found), bool)
        for overlaps, targets in (evaluation.in_class, evaluation.in_any_class):
            rows = np.flatnonzero(is_counted & (overlaps >= _LEAST_IOU) & (self._claims < 0))
            rows = rows[~is_excused[rows]]
            is_excused[rows] = evaluation.ignored[targets[rows]]
            rows = rows[is_free[targets[rows]]]
            rows = rows[np.unique(targets[rows], return_index=True)[1]]
            self._claims[rows], is_free[targets[rows]] = targets[rows], False
        self._is_missed: Bools = is_free
        self._is_false: Bools = is_counted & (self._claims < 0) & ~is_excused

    def confusion(self) -> Ints:
        """Rows are labels and columns are boxes. The last of each stands for 'nothing'."""
        truth, found = self._evaluation.truth.labels, self._evaluation.found.labels
        has_claim, size = self._claims >= 0, len(self._names) + 1
        matrix = np.zeros((size, size), np.int64)
        np.add.at(matrix, (truth[self._claims[has_claim]], found[has_claim]), 1)
        matrix[:, -1] = np.bincount(truth[self._is_missed], minlength=size)
        matrix[-1] = np.bincount(found[self._is_false], minlength=size)
        return matrix

    def surest_wrong_boxes(self, count: int) -> list[Mistake]:
        evaluation, found = self._evaluation, self._evaluation.found
        labelled = np.where(self._claims >= 0, evaluation.truth.labels[self._claims], -1)
        rows = np.flatnonzero(self._is_false | ((labelled >= 0) & (labelled != found.labels)))
        mistakes = []
        for row in _one_an_image(rows, evaluation.found_images)[:count]:
            truth = f"labelled {self._names[labelled[row]]}" if labelled[row] >= 0 else "no match"
            words = f"{self._names[found.labels[row]]} {found.scores[row]:.2f}, {truth}"
            mistakes.append(Mistake(evaluation.found_images[row], found.boxes[row], words))
        return mistakes

    def furthest_misses(self, count: int) -> list[Mistake]:
        """The labels whose best box scored least and, among those, the largest."""
        evaluation, truth = self._evaluation, self._evaluation.truth
        overlaps, targets = evaluation.in_class
        best, is_on_label = np.zeros(len(truth)), overlaps >= _LEAST_IOU
        np.maximum.at(best, targets[is_on_label], evaluation.found.scores[is_on_label])
        rows = np.lexsort((-truth.boxes[:, 2], best))
        return [
            Mistake(
                evaluation.truth_images[row],
                truth.boxes[row],
                f"{self._names[truth.labels[row]]}, best score {best[row]:.2f}",
            )
            for row in _one_an_image(rows[self._is_missed[rows]], evaluation.truth_images)[:count]
        ]


def _one_an_image(rows: Ints, images: Ints) -> Ints:
    """The first row from each image, so that one bad image does not fill the page."""
    return rows[np.sort(np.unique(images[rows], return_index=True)[1])]

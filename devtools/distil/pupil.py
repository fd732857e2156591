"""A light network that learns from the labels and from what a large one sees in the same crops."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from orient_detect.networks.detector import Detector
from orient_detect.networks.head import Cells, Head
from orient_detect.networks.necks import STRIDES
from orient_detect_training.feed.batch import Batch
from orient_detect_training.learner import Learner
from orient_detect_training.losses.adacfps import adacfps
from orient_detect_training.losses.pairs import Background, Pairs, says_in_crowds
from orient_detect_training.losses.vodet import box_loss, vodet_loss
from orient_detect_training.recipe import Recipe
from orient_detect_training.team import Team

_NOTABLE = 0.05  # below this objectness, a slot's box and class mean nothing
_OBJECTNESS_OF_AN_OBJECT = 5  # summed over its slots
_SHORTEST_SIDE = 2
_FEWEST_SLOTS_AN_IMAGE = 8
_FEATURE_WEIGHT = 2
_NOTABLE_CELL_WEIGHT = 10  # or nearly all of the features' loss would be about background
_RIDGE = 1e-3
_SHARPNESS_FROM = 0.7  # of the run: such steps take twice as long, and help most at the end

_bce = partial(binary_cross_entropy_with_logits, reduction="none")


class Lesson(NamedTuple):
    """What the large network sees in a batch."""

    cells: Cells
    positives: Pairs  # its choice of slots for the labels, or the two losses would pull apart
    slots: Tensor  # the notable ones, which the rest describes
    boxes: Tensor
    class_shares: Tensor
    says: Tensor

    @classmethod
    def of(cls, head: Head, cells: Cells, batch: Batch) -> "Lesson":
        objectness = cells.objectness.flatten().sigmoid()
        slots = (objectness > _NOTABLE).nonzero()[:, 0]
        predicted = head.predict_slots(cells, slots)
        boxes, shares = head.boxes(predicted), head.class_shares(predicted.classes)
        boxes[:, 2:4].clamp_(min=_SHORTEST_SIDE)
        groups = shares.argmax(1) * len(batch.pixels) + slots // cells.objectness[0].numel()
        says = says_in_crowds(groups, objectness[slots] / _OBJECTNESS_OF_AN_OBJECT)
        return cls(cells, adacfps(head, cells, batch), slots, boxes, shares, says)


class Pupil(Learner):
    def __init__(self, network: Detector, recipe: Recipe, team: Team, large: Detector) -> None:
        super().__init__(network, recipe, team)
        self._large = large.to(team.device).channels_last().eval()
        self._late_recipe, self._early_recipe = recipe, replace(recipe, sharpness_radius=0)

    def learn(self, batch: Batch, progress: float) -> float:
        self._recipe = self._early_recipe if progress < _SHARPNESS_FROM else self._late_recipe
        batch = batch.to(self._team.device)
        with torch.no_grad():
            with self._autocast():
                cells = self._large.dense(batch.pixels)
            self._lesson = Lesson.of(self._large.head, cells, batch)
        return super().learn(batch, progress)

    def _losses(self, cells: Cells, batch: Batch) -> tuple[Tensor, Tensor]:
        head, lesson, background = self._network.head, self._lesson, Background.everywhere(cells)
        loss = vodet_loss(head, cells, batch, lesson.positives, background, as_published=False)
        features = feature_loss(cells, lesson.cells, batch.pixels.shape[-1])
        return loss, output_loss(head, cells, lesson) + _FEATURE_WEIGHT * features


def output_loss(head: Head, cells: Cells, lesson: Lesson) -> Tensor:
    """VODet's loss, with the large network's boxes for labels, each as far as that believes it."""
    wanted, predicted = (
        lesson.cells.objectness.flatten().sigmoid(),
        head.predict_slots(cells, lesson.slots),
    )
    weights = torch.ones_like(wanted).index_copy(0, lesson.slots, lesson.says)
    says = lesson.says * wanted[lesson.slots]
    losses = box_loss(predicted, lesson.boxes) + _bce(predicted.classes, lesson.class_shares).sum(1)
    total = (says * losses).sum() + (weights * _bce(cells.objectness.flatten(), wanted)).sum()
    return total / says.sum().clamp(min=_FEWEST_SLOTS_AN_IMAGE * len(cells.features))


def feature_loss(cells: Cells, seen: Cells, crop_size: int) -> Tensor:
    """For each level, the share of the large network's features that ours cannot account for."""
    counts = [(crop_size // stride) ** 2 for stride in STRIDES]
    is_notable = seen.objectness.amax(2, keepdim=True).sigmoid() > _NOTABLE
    weights = torch.where(is_notable, _NOTABLE_CELL_WEIGHT, 1)
    levels = (
        [level.flatten(0, 1).float() for level in each.split(counts, 1)]
        for each in (cells.features, seen.features, weights)
    )
    return torch.stack(list(map(_unexplained, *levels))).sum()


def _unexplained(ours: Tensor, theirs: Tensor, weights: Tensor) -> Tensor:
    """By the best linear map. It is fitted to each batch, so there is no adapter to train."""
    weights = weights / weights.sum()
    ours, theirs = ((each - (weights * each).sum(0)) * weights.sqrt() for each in (ours, theirs))
    with torch.no_grad():  # at the best map, a change of the map changes nothing
        gram = ours.T @ ours
        gram.diagonal().add_(_RIDGE * gram.diagonal().mean())
        best = torch.linalg.solve_ex(gram, ours.T @ theirs).result
    share: Tensor = (ours @ best - theirs).square().sum() / theirs.square().sum()
    return share

"""An endless stream of training batches: crops turned, flipped and scaled at random."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import IterableDataset, get_worker_info

from orient_detect.boxes import Bools, Floats, Ints, Pixels, half_extents, normalised
from orient_detect.card import Card
from orient_detect.overlap import shared_area

from .appearance import varied
from .labels import Dataset, LabelledImage, is_squarish
from .recipe import Recipe

_ANYWHERE_SHARE = 0.2  # of crops, which are not aimed at an object and so teach background
_SCALE_LIMITS = (0.25, 4.0)
_SHORTEST_OBJECT = 7  # pixels
_LEAST_VISIBLE_SHARE = 0.6


class Crop(NamedTuple):
    pixels: Pixels
    boxes: Floats
    labels: Ints
    ignored: Bools


class Batch(NamedTuple):
    pixels: Tensor  # (images, 3, size, size) bytes, channels last in memory
    boxes: Tensor  # of all images, in their order
    labels: Tensor
    ignored: Tensor
    images: Tensor  # which image each box is in

    @classmethod
    def of(cls, crops: Sequence[Crop]) -> "Batch":
        pixels, boxes, labels, ignored = zip(*crops, strict=True)
        return cls(
            torch.from_numpy(np.stack(pixels)).permute(0, 3, 1, 2),
            torch.from_numpy(np.concatenate(boxes)).float(),
            torch.from_numpy(np.concatenate(labels)),
            torch.from_numpy(np.concatenate(ignored)),
            torch.repeat_interleave(torch.tensor([len(each) for each in boxes])),
        )

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(tensor.to(device, non_blocking=True) for tensor in self))


class CropStream(IterableDataset[Batch]):
    def __init__(self, dataset: Dataset, card: Card, recipe: Recipe, seed: Sequence[int]) -> None:
        self._images = dataset.images
        self._gsd_m = card.gsd_m
        self._is_round = np.isin(card.classes, card.round_classes)
        self._recipe, self._seed = recipe, seed
        self._aims, self._cumulative_odds = _aims(dataset)

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        random = np.random.default_rng([*self._seed, worker.id if worker else 0])
        while True:
            size = int(random.choice(self._recipe.crop_sizes))
            count = max(2, round(self._recipe.batch_pixels / size**2))
            yield Batch.of([self._crop(size, random) for _ in range(count)])

    def _crop(self, size: int, random: np.random.Generator) -> Crop:
        if random.random() < _ANYWHERE_SHARE:
            image, aim = self._images[int(random.integers(len(self._images)))], None
        else:
            index, label = self._aims[np.searchsorted(self._cumulative_odds, random.random())]
            image = self._images[index]
            aim = random.choice(image.boxes[(image.labels == label) & ~image.ignored])
        pixels = image.read()
        scale = self._scale(image, aim, size, random)
        placement = _placement(pixels.shape[:2], aim, scale, size, random)
        crop = cut(image, pixels, placement, size)
        # A round object looks the same when turned, so its square stays upright.
        crop.boxes[self._is_round[crop.labels] & is_squarish(crop.boxes), 4] = 0
        return crop._replace(pixels=varied(crop.pixels, random))

    def _scale(
        self, image: LabelledImage, aim: Floats | None, size: int, random: np.random.Generator
    ) -> float:
        """Detection runs at the model's pixel size or, without georeferencing, at the image's."""
        scale = 1.0
        if image.gsd_m and self._gsd_m and random.random() < 0.4:
            scale = image.gsd_m / self._gsd_m
        if random.random() < 0.8:
            scale *= math.exp(random.normal(0, 0.22))
        if aim is not None:
            scale = min(max(scale, (_SHORTEST_OBJECT + 2) / aim[2]), 0.85 * size / aim[2])
        return float(np.clip(scale, *_SCALE_LIMITS))


def cut(image: LabelledImage, pixels: Pixels, placement: Floats, size: int) -> Crop:
    """The crop that `placement`, a 2 x 3 similarity from image to crop, describes."""
    height, width = pixels.shape[:2]
    source = _placed(np.array([[width / 2, height / 2, width, height, 0]]), placement)
    frame = np.array([[size / 2, size / 2, size, size, 0]])
    boxes = _placed(image.boxes, placement)
    near = (np.abs(boxes[:, :2] - size / 2) < size / 2 + half_extents(boxes)).all(axis=1)
    boxes = boxes[near]
    visible_area = np.minimum(shared_area(boxes, frame), shared_area(boxes, source))
    is_cut_off = visible_area < _LEAST_VISIBLE_SHARE * boxes[:, 2] * boxes[:, 3]
    ignored = image.ignored[near] | is_cut_off | (boxes[:, 2] < _SHORTEST_OBJECT)
    return Crop(_warped(pixels, placement, size), boxes, image.labels[near], ignored)


def _aims(dataset: Dataset) -> tuple[Ints, Floats]:
    """Each (image, class) to aim at, with odds that favour rare classes and fuller images."""
    rows = [
        (index, label, count)
        for index, image in enumerate(dataset.images)
        for label, count in zip(
            *np.unique(image.labels[~image.ignored], return_counts=True), strict=True
        )
    ]
    table = np.array(rows)
    odds = table[:, 2] ** 0.3
    odds /= np.bincount(table[:, 1], odds)[table[:, 1]] ** 0.4
    cumulative = np.cumsum(odds)
    return table[:, :2], cumulative / cumulative[-1]


def _placement(
    shape: tuple[int, ...], aim: Floats | None, scale: float, size: int, random: np.random.Generator
) -> Floats:
    is_turned_freely = random.random() < 0.5
    angle = random.uniform(0, 2 * np.pi) if is_turned_freely else random.integers(4) * np.pi / 2
    cos, sin, mirror = math.cos(angle), math.sin(angle), random.choice([-1, 1])
    linear = scale * np.array([[cos * mirror, -sin], [sin * mirror, cos]])

    # Stay inside the image where possible, since black padding teaches little.
    extent = np.array(shape[::-1], float)
    margin = np.minimum(size / scale / 2, extent / 2)
    if aim is None:
        centre = random.uniform(margin, extent - margin)
    else:
        slack = max(size / scale - aim[2], 0) / 2
        centre = np.clip(aim[:2] + random.uniform(-slack, slack, 2), margin, extent - margin)
    return np.column_stack([linear, np.round(size / 2 - linear @ centre)])


def _placed(boxes: Floats, placement: Floats) -> Floats:
    linear, shift = placement[:, :2], placement[:, 2]
    dx, dy = linear @ np.stack([np.cos(boxes[:, 4]), np.sin(boxes[:, 4])])
    sides = boxes[:, 2:4] * math.hypot(*linear[0])
    return normalised(np.column_stack([boxes[:, :2] @ linear.T + shift, sides, np.arctan2(dy, dx)]))


def _warped(pixels: Pixels, placement: Floats, size: int) -> Pixels:
    linear, shift = placement[:, :2], placement[:, 2]
    scale = math.hypot(*linear[0])
    if scale < 0.7:  # interpolation alone would alias
        pixels = np.asarray(
            cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        )
        linear = linear / scale
    # OpenCV counts from the centre of the first pixel, and boxes from its corner.
    matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
    return np.asarray(cv2.warpAffine(pixels, matrix, (size, size)))

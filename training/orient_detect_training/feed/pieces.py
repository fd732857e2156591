"""Choose what to look at: pieces of images, most of them around an object.

An image takes long to decode, so it gives several pieces at once. They wait in a small pool,
which mixes them with other images' pieces and bounds the memory.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from orient_detect.boxes import Floats, Ints
from orient_detect.tiles import Rect

from ..datasets.labels import Dataset, LabelledImage
from .crops import Crop

_ANYWHERE_SHARE = 0.2  # of pieces, which aim at no object and so teach background
_POOL_SIZE = 32
_MOST_PIECES_AN_IMAGE = 8
_CACHED_PIXELS = 20e6  # a small dataset is decoded only once
_REJECTED = -1


class Piece(NamedTuple):
    crop: Crop
    aim: Floats | None  # the box to keep in view
    gsd_m: float | None


def endless_pieces(dataset: Dataset, side: int, random: np.random.Generator) -> Iterator[Piece]:
    aims, cumulative_odds = _aims(dataset)
    pool: list[Piece] = []
    is_small = sum(image.size[0] * image.size[1] for image in dataset.images) <= _CACHED_PIXELS
    decoded = lru_cache(None if is_small else 0)(lambda i: Crop.of(dataset.images[i]))
    while True:
        index, label = aims[np.searchsorted(cumulative_odds, random.random())]
        if random.random() < _ANYWHERE_SHARE:
            index, label = random.integers(len(dataset.images)), None
        image, fewest = dataset.images[index], 1 if is_small else 2
        count = np.clip(math.prod(image.size) // side**2, fewest, _MOST_PIECES_AN_IMAGE)
        whole = decoded(int(index))
        pool += [_piece_of(image, whole, label, side, random) for _ in range(count)]
        while len(pool) > _POOL_SIZE:
            yield pool.pop(random.integers(len(pool)))


def _piece_of(
    image: LabelledImage, whole: Crop, label: int | None, side: int, random: np.random.Generator
) -> Piece:
    size, aim = np.array(image.size), None
    if label == _REJECTED:
        aim = random.choice(image.rejected)
    elif label is not None:
        aim = random.choice(image.boxes[(image.labels == label) & image.teachable])
    centre = random.uniform(0, size) if aim is None else aim[:2]
    sides = np.minimum(size, side if aim is None else max(side, 1.5 * aim[2]))
    corner = np.clip(centre - sides / 2, 0, size - sides)
    rect = Rect.bounding(np.array([corner, corner + sides])).within(whole.extent)
    if aim is not None:
        aim = aim - np.array([rect.left, rect.top, 0, 0, 0])
    return Piece(whole if rect == whole.extent else whole.part(rect), aim, image.gsd_m)


def _aims(dataset: Dataset) -> tuple[Ints, Floats]:
    """Each (image, class) to aim at, with odds that favour rare classes and fuller images."""
    rows = [
        (index, label, count)
        for index, image in enumerate(dataset.images)
        for label, count in enumerate(
            [len(image.rejected), *np.bincount(image.labels[image.teachable])], start=_REJECTED
        )
        if count
    ]
    table = np.array(rows)
    odds = table[:, 2] ** 0.3
    kinds = table[:, 1] - _REJECTED
    odds /= np.bincount(kinds, odds)[kinds] ** 0.4
    cumulative = np.cumsum(odds)
    return table[:, :2], cumulative / cumulative[-1]

"""Labelled images, in the form that every dataset reader returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

import cv2
import numpy as np

from orient_detect.boxes import Bools, Floats, Ints, normalised

from .files import image_size

_WITHHELD_PERCENT = 6
_FEWEST_SCENES_TO_WITHHOLD_FROM = 50
_SQUARISH = 1.3


class Label(NamedTuple):
    outline: Floats  # (4, 2) corners in pixels, in any order
    name: str
    is_difficult: bool = False


class LabelFile(NamedTuple):
    image: Path
    labels: Sequence[Label]
    gsd_m: float | None = None


@dataclass(frozen=True)
class LabelledImage:
    """The pixels stay on disk."""

    path: Path
    size: tuple[int, int]  # width, height
    outlines: Floats  # as labelled, in order around each box; these are scored against
    boxes: Floats  # the smallest rectangles around them; these are learned
    labels: Ints
    ignored: Bools  # neither object nor background
    gsd_m: float | None
    zones: Path | None = None  # an image of zone numbers; with none, all of it is zone 1
    rejected: Floats = field(default_factory=lambda: np.empty((0, 5)))  # boxes to look at again

    @property
    def scene(self) -> str:
        """Tiles cut from one scene are named ``<scene>__<place>``, as DOTA's own tools do."""
        return self.path.stem.partition("__")[0]

    @property
    def is_map_chip(self) -> bool:
        """Cut from a raster with labels on it, rather than one of a dataset's images."""
        return self.zones is not None

    @property
    def teachable(self) -> Bools:
        centres = self.boxes[:, :2]
        return ~self.ignored & ((centres >= 0) & (centres <= self.size)).all(axis=1)


@dataclass(frozen=True)
class Dataset:
    """A zone is ground on which every object of certain classes is labelled. Zone 0 has none."""

    classes: tuple[str, ...]
    images: Sequence[LabelledImage]
    zones: tuple[frozenset[str], ...]

    @classmethod
    def of(cls, files: Iterable[LabelFile], pixel_sizes: Mapping[str, float | None]) -> "Dataset":
        """Class names that differ only in case or in the spaces around them are one class."""
        seen: dict[str, int] = {}
        images = []
        for path, labels, gsd_m in files:
            outlines = _in_order(np.array([each.outline for each in labels]).reshape(-1, 4, 2))
            boxes = _fitted(outlines)
            numbers = [seen.setdefault(each.name.strip().casefold(), len(seen)) for each in labels]
            ignored = np.array([each.is_difficult for each in labels], bool) | (boxes[:, 3] < 0.01)
            place = outlines, boxes, np.array(numbers, np.int64), ignored
            images.append(
                LabelledImage(path, image_size(path), *place, gsd_m or pixel_sizes.get(path.stem))
            )
        return cls(tuple(seen), images, (frozenset(), frozenset(seen))).led_by(sorted(seen))

    def led_by(self, first_classes: Sequence[str]) -> "Dataset":
        """The same labels, numbered so that these classes come first."""
        classes = tuple(dict.fromkeys([*first_classes, *self.classes]))
        numbers = np.array([classes.index(name) for name in self.classes], np.int64)
        images = [replace(image, labels=numbers[image.labels]) for image in self.images]
        return Dataset(classes, images, self.zones)

    def reviewed_everywhere(self) -> frozenset[str]:
        return frozenset() if any(image.is_map_chip for image in self.images) else self.zones[1]

    def is_reviewed(self) -> Bools:
        """By zone and class."""
        return np.array([[name in zone for name in self.classes] for zone in self.zones])

    def split(self) -> tuple["Dataset", "Dataset"]:
        """Images to learn from, and whole scenes withheld to score and calibrate on.

        A scene's name decides its side, so a model that is trained further never learns from the
        scenes that it is scored on. A small dataset withholds nothing.
        """
        scenes = {image.scene for image in self.images}
        withheld = {scene for scene in scenes if crc32(scene.encode()) % 100 < _WITHHELD_PERCENT}
        if len(scenes) < _FEWEST_SCENES_TO_WITHHOLD_FROM:
            withheld = set()
        return (
            replace(self, images=[i for i in self.images if i.scene not in withheld]),
            replace(self, images=[i for i in self.images if i.scene in withheld]),
        )

    def teachable_boxes(self) -> tuple[Floats, Ints]:
        return (
            np.concatenate([np.empty((0, 5)), *(i.boxes[i.teachable] for i in self.images)]),
            np.concatenate([np.empty(0, int), *(i.labels[i.teachable] for i in self.images)]),
        )

    def typical_gsd(self) -> float | None:
        known = [image.gsd_m for image in self.images if image.gsd_m]
        return float(f"{np.median(known):.2g}") if known else None

    def round_classes(self) -> tuple[str, ...]:
        """Classes with no direction of their own, which people label with upright squares."""
        boxes, labels = self.teachable_boxes()
        is_upright = np.abs(np.sin(2 * boxes[:, 4])) < np.sin(np.radians(2 * 10))
        is_upright_square = is_upright & is_squarish(boxes)
        return tuple(
            self.classes[label]
            for label in np.unique(labels)
            if is_upright_square[labels == label].mean() > 0.6
        )


def is_squarish(boxes: Any) -> Any:
    """For arrays and tensors alike."""
    return boxes[:, 2] < _SQUARISH * boxes[:, 3]


def _in_order(outlines: Floats) -> Floats:
    x, y = np.moveaxis(outlines - outlines.mean(axis=1, keepdims=True), -1, 0)
    return np.take_along_axis(outlines, np.argsort(np.arctan2(y, x))[..., None], axis=1)


def _fitted(outlines: Floats) -> Floats:
    rectangles = map(cv2.minAreaRect, outlines.astype(np.float32))
    rows = [(*centre, *sides, np.radians(angle)) for centre, sides, angle in rectangles]
    return normalised(np.array(rows).reshape(-1, 5))

"""Labelled images, in the form that every dataset reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import cv2
import numpy as np
from PIL import Image

from orient_detect.boxes import Bools, Floats, Ints, Pixels, normalised
from orient_detect.errors import LabelError

_WITHHELD_PERCENT = 6
_FEWEST_SCENES_TO_WITHHOLD_FROM = 50


@dataclass(frozen=True)
class LabelledImage:
    path: Path
    boxes: Floats
    labels: Ints
    ignored: Bools  # neither object nor background
    gsd_m: float | None

    @property
    def scene(self) -> str:
        """Tiles cut from one scene are named ``<scene>__<place>``, as DOTA's own tools do."""
        return self.path.stem.partition("__")[0]

    def pixel_count(self) -> int:
        """From the file's header alone."""
        try:
            with Image.open(self.path) as image:
                return image.width * image.height
        except OSError as error:
            raise self._unreadable() from error

    def read(self) -> Pixels:
        """(height, width, 3) RGB."""
        # cv2.imread cannot open paths with accents on Windows.
        encoded = np.fromfile(self.path, np.uint8)
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
        pixels = cv2.imdecode(encoded, flags) if encoded.size else None
        if pixels is None:
            raise self._unreadable()
        return np.asarray(pixels, np.uint8)

    def _unreadable(self) -> LabelError:
        return LabelError(f"{self.path} is not a readable image; replace or remove it.")


@dataclass(frozen=True)
class Dataset:
    classes: tuple[str, ...]
    images: Sequence[LabelledImage]

    def split(self) -> tuple["Dataset", "Dataset"]:
        """Images to learn from, and whole scenes withheld to score and calibrate on.

        A scene's name decides its side, so a model that is trained further never learns from the
        scenes that it is scored on. A small dataset withholds nothing.
        """
        scenes = {image.scene for image in self.images}
        if len(scenes) < _FEWEST_SCENES_TO_WITHHOLD_FROM:
            return self, Dataset(self.classes, [])
        withheld = {scene for scene in scenes if crc32(scene.encode()) % 100 < _WITHHELD_PERCENT}
        return (
            Dataset(self.classes, [i for i in self.images if i.scene not in withheld]),
            Dataset(self.classes, [i for i in self.images if i.scene in withheld]),
        )

    def typical_gsd(self) -> float | None:
        known = [image.gsd_m for image in self.images if image.gsd_m]
        return float(f"{np.median(known):.2g}") if known else None

    def round_classes(self) -> tuple[str, ...]:
        """Classes with no direction of their own, which people label with upright squares."""
        boxes = np.concatenate([image.boxes[~image.ignored] for image in self.images])
        labels = np.concatenate([image.labels[~image.ignored] for image in self.images])
        is_upright = np.abs(np.sin(2 * boxes[:, 4])) < np.sin(np.radians(2 * 10))
        is_upright_square = is_upright & is_squarish(boxes)
        return tuple(
            self.classes[label]
            for label in np.unique(labels)
            if is_upright_square[labels == label].mean() > 0.6
        )


def is_squarish(boxes: Floats) -> Bools:
    return boxes[:, 2] < 1.3 * boxes[:, 3]


def fitted_boxes(outlines: Sequence[Floats]) -> Floats:
    """The smallest rectangle around each (points, 2) outline."""
    rectangles = (cv2.minAreaRect(np.asarray(outline, np.float32)) for outline in outlines)
    rows = [(*centre, *sides, np.radians(angle)) for centre, sides, angle in rectangles]
    return normalised(np.array(rows).reshape(-1, 5))

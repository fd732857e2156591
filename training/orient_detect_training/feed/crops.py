"""Pixels with their boxes, and ways to cut and combine them that keep the two together."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from orient_detect.boxes import Bools, Floats, Ints, Pixels, half_extents, normalised
from orient_detect.overhang import share_inside
from orient_detect.tiles import Rect
from orient_detect.warp import warped

from ..datasets.files import read_image, read_zones
from ..datasets.labels import LabelledImage

SHORTEST_OBJECT = 7  # pixels
_SHORTEST_COARSE_OBJECT = 4  # of the coarse pixels: a car at 1 m
_LEAST_VISIBLE_SHARE = 0.6
_SLIVER_SHARE = 0.4


class Crop(NamedTuple):
    pixels: Pixels  # (height, width, 3)
    boxes: Floats
    labels: Ints
    ignored: Bools
    zones: Ints  # (height, width), as the dataset numbers them

    @classmethod
    def of(cls, image: LabelledImage) -> "Crop":
        zones = read_zones(image.zones) if image.zones else np.ones(image.size[::-1], np.int16)
        return cls(read_image(image.path), image.boxes, image.labels, image.ignored, zones)

    @property
    def extent(self) -> Rect:
        return Rect(0, 0, self.pixels.shape[1], self.pixels.shape[0])

    def part(self, rect: Rect) -> "Crop":
        window = np.s_[rect.top : rect.bottom, rect.left : rect.right]
        pixels, zones = self.pixels[window].copy(), self.zones[window].copy()
        boxes = self.boxes - np.array([rect.left, rect.top, 0, 0, 0])
        return self._replace(pixels=pixels, boxes=boxes, zones=zones)._trimmed()

    def placed(self, placement: Floats, size: int) -> "Crop":
        """Moved into a square by `placement`, a 2 x 3 similarity."""
        to_source = np.asarray(cv2.invertAffineTransform(placement), float)
        pixels, boxes = _resampled(self.pixels, to_source, size), _placed(self.boxes, placement)
        ignored = self.ignored | (boxes[:, 2] < SHORTEST_OBJECT)
        zones = warped(self.zones, to_source, (size, size), cv2.INTER_NEAREST)
        return Crop(pixels, boxes, self.labels, ignored, zones)._trimmed()

    def through_sensor(self, look: Callable[[Pixels], Pixels], coarseness: float) -> "Crop":
        """Taken with pixels `coarseness` times as wide, and enlarged again as detection would."""
        if coarseness == 1:
            return self._replace(pixels=look(self.pixels))
        size = self.extent[2:]
        reduced = [round(side / coarseness) for side in size]
        taken = look(np.asarray(cv2.resize(self.pixels, reduced, interpolation=cv2.INTER_AREA)))
        is_lost = self.boxes[:, 2] < _SHORTEST_COARSE_OBJECT * coarseness
        enlarged = np.asarray(cv2.resize(taken, size), np.uint8)
        return self._replace(pixels=enlarged, ignored=self.ignored | is_lost)

    def _trimmed(self) -> "Crop":
        """An object that is cut about in half is neither object nor background.

        A sliver is background: its centre is outside, so detection must not count it. An object
        longer than the crop is excused, as the cut may be out of the network's sight.
        """
        middle = np.array(self.extent[2:]) / 2
        near = (np.abs(self.boxes[:, :2] - middle) < middle + half_extents(self.boxes)).all(axis=1)
        boxes = self.boxes[near]
        visible = share_inside(boxes, self.extent)
        ignored = self.ignored[near] | (visible < _LEAST_VISIBLE_SHARE)
        kept = (visible >= _SLIVER_SHARE) | (boxes[:, 2] > min(self.extent[2:]))
        return self._replace(
            boxes=boxes[kept], labels=self.labels[near][kept], ignored=ignored[kept]
        )


def mosaic(crops: Sequence[Crop], x: int, y: int) -> Crop:
    """The middles of four equal squares, around the point (x, y) of one such square."""
    size = len(crops[0].pixels)
    pixels, zones, parts = np.empty_like(crops[0].pixels), np.empty_like(crops[0].zones), []
    quarters = [Rect(0, 0, x, y), Rect(x, 0, size, y), Rect(0, y, x, size), Rect(x, y, size, size)]
    for crop, quarter in zip(crops, quarters, strict=True):
        left, top = (size - quarter.width) // 2, (size - quarter.height) // 2
        part = crop.part(Rect(left, top, left + quarter.width, top + quarter.height))
        window = np.s_[quarter.top : quarter.bottom, quarter.left : quarter.right]
        pixels[window], zones[window] = part.pixels, part.zones
        parts.append(part._replace(boxes=part.boxes + np.array([*quarter[:2], 0, 0, 0])))
    return _with_labels_of(parts, pixels, zones)


def side_by_side(crops: Sequence[Crop]) -> Crop:
    """Four equal squares as one."""
    size = len(crops[0].pixels)
    corners = np.array([(0, 0), (size, 0), (0, size), (size, size)])
    parts = [
        c._replace(boxes=c.boxes + np.array([*xy, 0, 0, 0]))
        for c, xy in zip(crops, corners, strict=True)
    ]
    pixels, zones = (
        np.vstack([np.hstack(planes[:2]), np.hstack(planes[2:])])
        for planes in ([crop.pixels for crop in crops], [crop.zones for crop in crops])
    )
    return _with_labels_of(parts, pixels, zones)


def mixup(first: Crop, second: Crop) -> Crop:
    blend = cv2.addWeighted(first.pixels, 0.5, second.pixels, 0.5, 0)
    return _with_labels_of(
        [first, second], np.asarray(blend), first.zones * (first.zones == second.zones)
    )


def _with_labels_of(crops: Sequence[Crop], pixels: Pixels, zones: Ints) -> Crop:
    boxes, labels, ignored = map(np.concatenate, list(zip(*crops, strict=True))[1:4])
    return Crop(pixels, boxes, labels, ignored, zones)


def _placed(boxes: Floats, placement: Floats) -> Floats:
    linear, shift = placement[:, :2], placement[:, 2]
    dx, dy = linear @ np.stack([np.cos(boxes[:, 4]), np.sin(boxes[:, 4])])
    sides = boxes[:, 2:4] * math.hypot(*linear[0])
    return normalised(np.column_stack([boxes[:, :2] @ linear.T + shift, sides, np.arctan2(dy, dx)]))


def _resampled(pixels: Pixels, to_source: Floats, size: int) -> Pixels:
    scale = 1 / math.hypot(*to_source[0, :2])
    if scale < 0.7:  # interpolation alone would alias
        smaller = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        pixels, to_source = np.asarray(smaller), to_source * scale
    return warped(pixels, to_source, (size, size))

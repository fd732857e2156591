"""Rotated boxes as arrays.

A box is a row ``(x, y, length, width, angle)`` in pixels. The origin is the image's top left
corner, so the first pixel's centre is (0.5, 0.5), and y points down. ``angle`` is the direction of
the ``length`` side in radians, from +x towards +y. After `normalised`, ``length >= width`` and the
angle lies in [0, pi).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]

_CORNER_SIGNS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])


@dataclass(frozen=True)
class Detections:
    """Boxes with a score and a class index each."""

    boxes: Floats
    scores: Floats
    labels: Ints

    @classmethod
    def joined(cls, parts: Sequence[Self] = ()) -> Self:
        return cls(
            np.concatenate([np.empty((0, 5)), *(part.boxes for part in parts)]),
            np.concatenate([np.empty(0), *(part.scores for part in parts)]),
            np.concatenate([np.empty(0, np.int64), *(part.labels for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(self.boxes[rows], self.scores[rows], self.labels[rows])

    def moved(self, x: float, y: float, scale: float = 1) -> Self:
        """Shifted by (x, y), then scaled about the origin."""
        return replace(self, boxes=(self.boxes + np.array([x, y, 0, 0, 0])) * (*[scale] * 4, 1))


def normalised(boxes: Floats) -> Floats:
    """The same rectangles with the long side first and the angle in [0, pi)."""
    x, y, first, second, angle = boxes.T
    angle = (angle + np.where(first < second, np.pi / 2, 0)) % np.pi
    angle[angle >= np.pi] = 0  # the remainder of a tiny negative angle rounds up to pi
    return np.stack([x, y, np.maximum(first, second), np.minimum(first, second), angle], axis=1)


def axes(boxes: Floats) -> Floats:
    """Vectors from the centre to the middle of an end and of a side, as (n, 2, 2)."""
    cos, sin = np.cos(boxes[:, 4]), np.sin(boxes[:, 4])
    directions = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
    vectors: Floats = directions * boxes[:, 2:4, None] / 2
    return vectors


def corners(boxes: Floats) -> Floats:
    """(n, 4, 2) corners, clockwise on screen. The first edge runs along the length."""
    points: Floats = boxes[:, None, :2] + _CORNER_SIGNS @ axes(boxes)
    return points


def from_corners(points: Floats) -> Floats:
    """The inverse of `corners`, for rectangles."""
    along, across = points[:, 1] - points[:, 0], points[:, 3] - points[:, 0]
    sides = np.linalg.norm([along, across], axis=2).T
    angles = np.arctan2(along[:, 1], along[:, 0])
    return normalised(np.column_stack([points.mean(axis=1), sides, angles]))


def half_extents(boxes: Floats) -> Floats:
    """Half the width and height of each box's upright bounding rectangle."""
    extents: Floats = np.abs(axes(boxes)).sum(axis=1)
    return extents

"""Exact overlap of rotated boxes, row by row.

The functions take numpy arrays or, with ``xp=torch``, tensors, and are then differentiable. So
merging, scoring and the loss all measure overlap with the same code.
"""

from types import ModuleType
from typing import Any, TypeVar

import numpy as np

from .boxes import Floats

Array = TypeVar("Array", bound=Any)

_TINY = 1e-9


def shared_area(a: Array, b: Array, xp: ModuleType = np) -> Array:
    """The area that each box of `a` shares with the same row of `b`."""
    cos, sin = xp.cos(a[..., 4]), xp.sin(a[..., 4])
    dx, dy, turn = b[..., 0] - a[..., 0], b[..., 1] - a[..., 1], b[..., 4] - a[..., 4]
    cos_turn, sin_turn = xp.cos(turn) / 2, xp.sin(turn) / 2
    xs = _ring(dx * cos + dy * sin, b[..., 2] * cos_turn, -b[..., 3] * sin_turn, xp)
    ys = _ring(dy * cos - dx * sin, b[..., 2] * sin_turn, b[..., 3] * cos_turn, xp)
    area: Array = _area_within(xs, ys, a[..., 2] / 2, a[..., 3] / 2, xp)
    return area


def iou(a: Array, b: Array, xp: ModuleType = np) -> Array:
    shared = shared_area(a, b, xp)
    ratio: Array = shared / (a[..., 2] * a[..., 3] + b[..., 2] * b[..., 3] - shared + _TINY)
    return ratio


def iou_with_outlines(boxes: Floats, outlines: Floats) -> Floats:
    """Against (n, points, 2) polygons, clockwise on screen. Labels are seldom true rectangles."""
    dx, dy = (np.concatenate([outlines, outlines[:, :1]], axis=1) - boxes[:, None, :2]).T
    cos, sin, lengths, widths = np.cos(boxes[:, 4]), np.sin(boxes[:, 4]), boxes[:, 2], boxes[:, 3]
    shared = _area_within(dx * cos + dy * sin, dy * cos - dx * sin, lengths / 2, widths / 2, np)
    areas = (dx[:-1] * dy[1:] - dx[1:] * dy[:-1]).sum(0) / 2
    ratios: Floats = shared / (lengths * widths + areas - shared + _TINY)
    return ratios


def _area_within(xs: Any, ys: Any, half_length: Any, half_width: Any, xp: ModuleType) -> Any:
    """How much of a closed outline's area lies in an upright box around the origin.

    Clamping the outline to the box traces their intersection. Green's theorem then gives its area
    as the integral of x dy, with no clipped polygon to build or sort.
    """
    # Only the part of an edge between the box's long sides moves the clamped y.
    enter, leave = _span_within(ys[:-1], ys[1:], half_width, xp)
    run = xs[1:] - xs[:-1]
    start, end = xs[:-1] + enter * run, xs[:-1] + leave * run
    clamped_ys = xp.clip(ys, -half_width, half_width)

    enter, leave = _span_within(start, end, half_length, xp)
    start, end = xp.clip(start, -half_length, half_length), xp.clip(end, -half_length, half_length)
    mean_x = enter * start + (leave - enter) * (start + end) / 2 + (1 - leave) * end
    return xp.clip((mean_x * (clamped_ys[1:] - clamped_ys[:-1])).sum(0), 0, None)


def _ring(centre: Any, along: Any, across: Any, xp: ModuleType) -> Any:
    """One coordinate of the four corners, with the first repeated at the end."""
    first = centre - along - across
    rest = centre + along - across, centre + along + across, centre - along + across
    return xp.stack([first, *rest, first])


def _span_within(start: Any, end: Any, limit: Any, xp: ModuleType) -> tuple[Any, Any]:
    """The fractions of the way from start to end between which a value is within +-limit."""
    step = xp.where(xp.abs(end - start) < _TINY, _TINY, end - start)
    low, high = xp.clip((-limit - start) / step, 0, 1), xp.clip((limit - start) / step, 0, 1)
    return xp.minimum(low, high), xp.maximum(low, high)

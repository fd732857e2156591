"""VODet's box coding: the long side as two absolute components and a quadrant label."""

import math

import torch
from torch import Tensor

_ON_AXIS = 1e-6


def atv_encode(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """ATVEncode: (x, y, w, h, angle) to (x, y, lx, ly, s) and the quadrant label."""
    is_long_first = boxes[..., 2:3] >= boxes[..., 3:4]
    return encode_first_side(torch.where(is_long_first, boxes, sides_swapped(boxes)))


def encode_first_side(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """The coding of a box by its first side, whether or not that is the longer one.

    The label is 1 in the first and third quadrants and on the axes, and 0 elsewhere.
    """
    x, y, first, second, angle = boxes.unbind(-1)
    cos, sin = angle.cos(), angle.sin()
    vectors = torch.stack([x, y, first * cos.abs(), first * sin.abs(), second], dim=-1)
    return vectors, (cos * sin > -_ON_AXIS).long()


def sides_swapped(boxes: Tensor) -> Tensor:
    """The same rectangles, described from their other side."""
    x, y, first, second, angle = boxes.unbind(-1)
    return torch.stack([x, y, second, first, angle + math.pi / 2], dim=-1)


def vta_decode(vectors: Tensor, quadrants: Tensor) -> Tensor:
    """VTADecode: (x, y, lx, ly, s) and the quadrant label to (x, y, l, s, angle)."""
    x, y, lx, ly, short = vectors.unbind(-1)
    lx, ly = lx.clamp(min=_ON_AXIS), ly.clamp(min=_ON_AXIS)
    angle = torch.atan2(ly, lx)
    length = (lx * lx + ly * ly).sqrt()
    return torch.stack([x, y, length, short, torch.where(quadrants > 0, angle, -angle)], dim=-1)

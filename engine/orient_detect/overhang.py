"""Trust a box less when it reaches past the image's edge, or onto ground with no data."""

from dataclasses import replace
from itertools import product

import numpy as np

from .boxes import Bools, Detections, Floats, axes, half_extents
from .card import odds_scaled
from .overlap import shared_area
from .tiles import Rect

_POWER = 3  # at which images cut in four count as many objects as they do whole
# A grid of 16 by 8 points on a box, in half lengths and half widths from its centre.
_PROBES = np.array(list(product(np.arange(-15, 16, 2) / 16, np.arange(-7, 8, 2) / 8)))


def with_overhangs_doubted(
    found: Detections, image: Rect, window: Rect, valid: Bools
) -> Detections:
    """The part outside is a guess, and the image next door may count the same object.

    `valid` tells where there is data, in the part of `window` that is inside the image.
    """
    centres, reach = found.boxes[:, :2], half_extents(found.boxes)
    is_cut = ((centres - reach < image[:2]) | (centres + reach > image[2:])).any(axis=1)
    shares = np.ones(len(found))
    shares[is_cut] = share_inside(found.boxes[is_cut], image)
    if not valid.all():
        shares = np.fmax(shares - _share_without_data(found.boxes, window, valid), 0)
    return replace(found, scores=odds_scaled(found.scores, shares**_POWER))


def share_inside(boxes: Floats, rect: Rect) -> Floats:
    """Of each box's area."""
    middle = np.add(rect[:2], rect[2:]) / 2
    inside = shared_area(boxes, np.array([[*middle, rect.width, rect.height, 0]]))
    shares: Floats = (inside + 1e-9) / (boxes[:, 2] * boxes[:, 3] + 1e-9)
    return shares


def _share_without_data(boxes: Floats, window: Rect, valid: Bools) -> Floats:
    """Of points spread evenly over each box. Those beyond `valid` count as data."""
    points = boxes[:, None, :2] - window[:2] + _PROBES @ axes(boxes)
    x, y = np.clip(np.floor(points).astype(int), -1, valid.shape[::-1]).T + 1
    shares: Floats = np.pad(~valid, 1)[y, x].mean(axis=0)
    return shares

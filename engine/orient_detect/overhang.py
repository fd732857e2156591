"""Trust a box less when it reaches past the image's edge."""

from dataclasses import replace

import numpy as np

from .boxes import Detections, Floats, half_extents
from .card import odds_scaled
from .overlap import shared_area
from .tiles import Rect

_POWER = 3  # at which images cut in four count as many objects as they do whole


def with_overhangs_doubted(found: Detections, image: Rect) -> Detections:
    """The part outside is a guess, and the image next door may count the same object."""
    centres, reach = found.boxes[:, :2], half_extents(found.boxes)
    is_cut = ((centres - reach < image[:2]) | (centres + reach > image[2:])).any(axis=1)
    scores, factors = found.scores.copy(), share_inside(found.boxes[is_cut], image) ** _POWER
    scores[is_cut] = odds_scaled(scores[is_cut], factors)
    return replace(found, scores=scores)


def share_inside(boxes: Floats, rect: Rect) -> Floats:
    """Of each box's area."""
    middle = np.add(rect[:2], rect[2:]) / 2
    inside = shared_area(boxes, np.array([[*middle, rect.width, rect.height, 0]]))
    shares: Floats = (inside + 1e-9) / (boxes[:, 2] * boxes[:, 3] + 1e-9)
    return shares

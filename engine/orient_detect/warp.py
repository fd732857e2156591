"""Resample pixels by an affine map that counts from their corners, as boxes do."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .boxes import Floats


def warped(
    pixels: NDArray[Any],
    to_source: Floats,
    size: tuple[int, int],
    interpolation: int = cv2.INTER_LINEAR,
    border: int = cv2.BORDER_CONSTANT,
) -> NDArray[Any]:
    """`to_source` is 2 x 3, from the result's (x, y) to those of `pixels`."""
    linear, shift = to_source[:, :2], to_source[:, 2]
    # OpenCV counts from the centre of the first pixel.
    matrix = np.column_stack([linear, shift + linear @ (0.5, 0.5) - 0.5])
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=border))

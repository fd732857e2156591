"""What the search needs from an image, wherever its pixels come from."""

from typing import NamedTuple, Protocol

import cv2
import numpy as np

from .boxes import Bools, Pixels
from .tiles import Rect


class Patch(NamedTuple):
    pixels: Pixels  # (3, height, width) RGB, black where there is no data
    valid: Bools  # (height, width)

    @classmethod
    def empty(cls, window: Rect) -> "Patch":
        shape = window.height, window.width
        return cls(np.zeros((3, *shape), np.uint8), np.zeros(shape, bool))

    def padded_to(self, window: Rect) -> "Patch":
        """With no data added on the right and below."""
        missing = (0, window.height - self.valid.shape[0]), (0, window.width - self.valid.shape[1])
        if missing == ((0, 0), (0, 0)):
            return self
        return Patch(np.pad(self.pixels, ((0, 0), *missing)), np.pad(self.valid, missing))


class Imagery(Protocol):
    """Several threads may call `read` at once."""

    @property
    def extent(self) -> Rect: ...

    def read(self, window: Rect, reduction: int = 1) -> Patch:
        """`window` is within the extent, in pixels that are `reduction` times as large."""
        ...


class ArrayImagery:
    """A (height, width, 3) RGB array."""

    def __init__(self, pixels: Pixels) -> None:
        self._pixels = pixels
        self.extent = Rect(0, 0, pixels.shape[1], pixels.shape[0])

    def read(self, window: Rect, reduction: int = 1) -> Patch:
        left, top, right, bottom = (edge * reduction for edge in window)
        part = self._pixels[top:bottom, left:right]
        if reduction > 1:
            size = window.width, window.height
            part = np.asarray(cv2.resize(part, size, interpolation=cv2.INTER_AREA))
        return Patch(np.ascontiguousarray(part.transpose(2, 0, 1)), np.ones(part.shape[:2], bool))

"""What the search needs from an image, wherever its pixels come from."""

from typing import NamedTuple, Protocol

import cv2
import numpy as np

from .boxes import Bools, Pixels
from .tiles import Rect
from .warp import warped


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

    def read(self, window: Rect, reduction: float = 1) -> Patch:
        """`window` is within the extent, in pixels that are `reduction` times as large."""
        ...


class ArrayImagery:
    """A (height, width, 3) RGB array."""

    def __init__(self, pixels: Pixels) -> None:
        self._levels: dict[float, Pixels] = {1: pixels}
        self.extent = Rect(0, 0, pixels.shape[1], pixels.shape[0])

    def read(self, window: Rect, reduction: float = 1) -> Patch:
        part = (self._enlarged if reduction < 1 else self._reduced)(window, reduction)
        planes = np.empty((3, *part.shape[:2]), np.uint8)
        cv2.split(part, list(planes))  # several times as fast as numpy's transposition
        return Patch(planes, np.ones(part.shape[:2], bool))

    def _reduced(self, window: Rect, reduction: float) -> Pixels:
        if reduction not in self._levels:
            scale, method = 1 / reduction, cv2.INTER_AREA
            resized = cv2.resize(self._levels[1], None, fx=scale, fy=scale, interpolation=method)
            self._levels[reduction] = np.asarray(resized)
        return self._levels[reduction][window.top : window.bottom, window.left : window.right]

    def _enlarged(self, window: Rect, reduction: float) -> Pixels:
        """Only the window, as a whole scene would not fit in memory."""
        source = window.reduced(1 / reduction).grown(1).within(self.extent)
        part = self._levels[1][source.top : source.bottom, source.left : source.right]
        to_part = np.c_[np.eye(2) * reduction, np.multiply(window[:2], reduction) - source[:2]]
        return warped(part, to_part, (window.width, window.height), border=cv2.BORDER_REPLICATE)

"""A raster as the network sees it."""

import cv2
import numpy as np
from affine import Affine

from ..imagery import Patch
from ..tiles import Rect
from ..warp import warped
from .picture import Picture, applied
from .scale import Grid


class View:
    def __init__(self, picture: Picture, grid: Grid) -> None:
        self._picture = picture
        outline = applied(~grid.to_picture, picture.extent.corners())
        origin, size = outline.min(axis=0), np.ptp(outline, axis=0)
        self._to_picture = grid.to_picture @ Affine.translation(*origin)
        self.to_map = picture.to_map @ self._to_picture
        self.extent = Rect(0, 0, *(max(round(side), 1) for side in size))

    def read(self, window: Rect, reduction: float = 1) -> Patch:
        """GDAL averages blocks of pixels on a grid fixed to the raster; OpenCV does the rest."""
        to_picture = self._to_picture @ Affine.scale(reduction)
        block = np.clip(
            np.round(np.abs([to_picture[:2], to_picture[3:5]]).max(axis=1)),
            1,
            self._picture.extent[2:],
        )
        to_blocks = ~Affine.scale(*block) @ to_picture @ Affine.translation(*window[:2])
        is_plain = to_blocks.almost_equals(
            Affine.translation(*np.round([to_blocks.c, to_blocks.f]))
        )
        frame = Rect(0, 0, window.width, window.height)
        all_blocks = Rect(0, 0, *(self._picture.extent[2:] // block).astype(int).tolist())
        blocks = Rect.bounding(applied(to_blocks, frame.corners()).round(6))
        blocks = blocks.grown(0 if is_plain else 1).within(all_blocks)
        if blocks.is_empty:
            return Patch.empty(window)
        stored = Rect(*(np.tile(block, 2) * blocks).astype(int).tolist())
        patch = self._picture.read(stored, (blocks.height, blocks.width))
        if is_plain:
            return patch.padded_to(window)
        return _warped(patch, ~Affine.translation(*blocks[:2]) @ to_blocks, window)


def _warped(patch: Patch, to_patch: Affine, window: Rect) -> Patch:
    if not patch.valid.any():
        return Patch.empty(window)
    matrix, size = np.reshape(tuple(to_patch), (3, 3))[:2], (window.width, window.height)
    valid = warped(patch.valid.view(np.uint8), matrix, size, cv2.INTER_NEAREST)
    pixels = np.stack([warped(p, matrix, size, border=cv2.BORDER_REPLICATE) for p in patch.pixels])
    pixels *= valid
    return Patch(pixels, valid.view(bool))

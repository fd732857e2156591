"""Run an Ultralytics OBB model from its ONNX export, plain or end-to-end."""

import ast
from collections.abc import Sequence
from itertools import product

import numpy as np

from ..boxes import Floats, Pixels
from ..model_file import Model
from ..tiles import ALIGNMENT, CENTRE_SLACK, HALO, Rect, Tiling

_PADDING = 114  # the grey that Ultralytics pads with
_SMALLEST_PART = 192
_CROWDED_SCORE = 0.2


class UltralyticsRunner:
    batch_size = 1

    def __init__(self, model: Model) -> None:
        self._session = model.session
        self._input = model.session.get_inputs()[0]
        self._height, self._width = ast.literal_eval(model.metadata["imgsz"])
        # The shape cannot tell: a plain model of two classes has seven values a box as well.
        has_nms = ast.literal_eval(model.metadata.get("args", "{}")).get("nms")
        self._is_end_to_end = bool(has_nms) or model.metadata.get("end2end") == "True"

    def tiling(self, size: int | None, image: Rect) -> Tiling:
        """The network's input has one size, which a core and its halo must share."""
        side = min(self._height, self._width)
        if max(image.width, image.height) <= side:
            return Tiling(side, 0, CENTRE_SLACK)
        halo = min(HALO, max(side // 7 // ALIGNMENT, 1) * ALIGNMENT, (side - ALIGNMENT) // 2)
        return Tiling(side - 2 * halo, halo, CENTRE_SLACK)

    def run(self, tiles: Sequence[Pixels], threshold: float) -> list[Floats]:
        found = [self._boxes(tile, threshold) for tile in tiles]
        return [np.column_stack([rows, np.zeros(len(rows)), rows[:, :2]]) for rows in found]

    def _boxes(self, tile: Pixels, threshold: float) -> Floats:
        """Rows of x, y, length, width, angle, score and class."""
        output = self._output(tile)
        if self._is_end_to_end:
            rows = output[:, [0, 1, 2, 3, 6, 4, 5]]
            is_full = rows[:, 5].min() >= max(threshold, _CROWDED_SCORE)
            if is_full and max(tile.shape[1:]) > _SMALLEST_PART:
                return self._by_quarters(tile, threshold)
        else:
            scores = output[4:-1]
            rows = np.column_stack([*output[:4], output[-1], scores.max(0), scores.argmax(0)])
        wanted: Floats = rows[rows[:, 5] >= threshold]
        return wanted

    def _by_quarters(self, tile: Pixels, threshold: float) -> Floats:
        """An end-to-end model returns at most 300 boxes, so a crowd is shown to it in parts."""
        _, height, width = tile.shape
        margin, parts = max(height, width) // 8, []
        rows, columns = ([(0, side // 2), (side // 2, side)] for side in (height, width))
        for (top, bottom), (left, right) in product(rows, columns):
            quarter = Rect(left, top, right, bottom)
            seen = quarter.grown(margin).within(Rect(0, 0, width, height))
            found = self._boxes(tile[:, seen.top : seen.bottom, seen.left : seen.right], threshold)
            found[:, :2] += seen[:2]
            parts.append(found[quarter.holds(found, CENTRE_SLACK)])
        return np.concatenate(parts)

    def _output(self, tile: Pixels) -> Floats:
        batch = self._input.shape[0] if isinstance(self._input.shape[0], int) else 1
        kind = np.float16 if "float16" in self._input.type else np.float32
        images = np.full((batch, 3, self._height, self._width), _PADDING, kind)
        images[0, :, : tile.shape[1], : tile.shape[2]] = tile
        images /= 255
        return np.asarray(self._session.run(None, {self._input.name: images})[0][0], float)

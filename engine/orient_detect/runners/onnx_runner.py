"""Run a model's graph on the CPU with ONNX Runtime."""

from collections.abc import Sequence
from threading import Semaphore

import numpy as np

from ..boxes import Floats, Pixels
from ..cores import tiles_in_network
from ..model_file import Model
from ..tiles import Rect, Tiling


class OnnxRunner:
    batch_size = 1

    def __init__(self, model: Model) -> None:
        self._session, self._room = model.session, Semaphore(tiles_in_network())

    def tiling(self, size: int | None, image: Rect) -> Tiling:
        return Tiling(size or 1536)  # a larger one would take the memory past 1.5 GB

    def run(self, tiles: Sequence[Pixels], threshold: float) -> list[Floats]:
        floor = np.array(threshold, np.float32)
        with self._room:
            return [
                self._session.run(None, {"pixels": t[None], "threshold": floor})[0] for t in tiles
            ]

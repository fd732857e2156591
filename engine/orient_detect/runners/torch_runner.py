"""Run a network with torch: batched, and in half precision on a GPU."""

from collections.abc import Sequence
from threading import Lock

import numpy as np
import torch

from ..boxes import Floats, Pixels
from ..networks.detector import Detector
from ..tiles import Rect, Tiling

_TILE_COLUMN = 7


class TorchRunner:
    batch_size = 4

    def __init__(self, network: Detector, device: str) -> None:
        self._device = torch.device(device)
        self._network = network.eval().to(self._device).channels_last()
        self._turn = Lock()  # one batch on the device, while other threads read and merge

    def tiling(self, size: int, image: Rect) -> Tiling:
        return Tiling(size)

    def run(self, tiles: Sequence[Pixels], threshold: float) -> list[Floats]:
        results: dict[int, Floats] = {}
        for shape in {tile.shape for tile in tiles}:
            members = [index for index, tile in enumerate(tiles) if tile.shape == shape]
            rows = self._run_batch(np.stack([tiles[index] for index in members]), threshold)
            for place, index in enumerate(members):
                results[index] = rows[rows[:, _TILE_COLUMN] == place]
        return [results[index] for index in range(len(tiles))]

    def _run_batch(self, batch: Pixels, threshold: float) -> Floats:
        device = self._device
        half_precision = torch.autocast(device.type, torch.float16, enabled=device.type != "cpu")
        with self._turn, torch.inference_mode(), half_precision:
            pixels = torch.from_numpy(batch).to(device, memory_format=torch.channels_last)
            rows: Floats = (
                self._network(pixels, torch.tensor(threshold, device=device)).cpu().numpy()
            )
        return rows

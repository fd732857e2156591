"""Run a network with torch: batched, and in half precision on a GPU."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

from ..boxes import Floats, Pixels
from ..errors import ModelError
from ..networks.detector import Detector
from ..tiles import Rect, Tiling

_TILE_COLUMN = 7
# One batch is on the device while other threads read and merge. It is always run by the same
# thread, because cuDNN plans the network anew for each thread that it meets.
_device_thread = ThreadPoolExecutor(1)


class _ConvWithoutCudnn(nn.Conv2d):
    """cuDNN compiles depthwise layers anew for each size of tile, which takes over a second."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.backends.cudnn.flags(enabled=False):
            return super().forward(features).contiguous(memory_format=torch.channels_last)


class TorchRunner:
    def __init__(self, network: Detector, device: str) -> None:
        self._network = network.eval().to(device).channels_last()
        self._device = next(network.parameters()).device  # with its number, which no thread shares
        self.batch_size = 4
        for layer in network.modules() if self._device.type == "cuda" else ():
            if type(layer) is nn.Conv2d and layer.groups > 1:
                layer.__class__ = _ConvWithoutCudnn

    def tiling(self, size: int | None, image: Rect) -> Tiling:
        return Tiling(size or 1536)

    def run(self, tiles: Sequence[Pixels], threshold: float) -> list[Floats]:
        results: dict[int, Floats] = {}
        for shape in {tile.shape for tile in tiles}:
            members = [index for index, tile in enumerate(tiles) if tile.shape == shape]
            while members:
                batch = members[: self.batch_size]
                try:
                    rows = self._run_batch([tiles[index] for index in batch], threshold)
                except RuntimeError as error:  # CUDA's is a subclass, and MPS has none of its own
                    if "out of memory" not in str(error):
                        raise
                    self._shrink(len(batch))
                    continue
                for place, index in enumerate(batch):
                    results[index] = rows[rows[:, _TILE_COLUMN] == place]
                members = members[len(batch) :]
        return [results[index] for index in range(len(tiles))]

    def _shrink(self, failed_size: int) -> None:
        if failed_size == 1:
            raise ModelError("The GPU has too little free memory; use smaller tiles, or the CPU.")
        self.batch_size = min(self.batch_size, failed_size // 2)

    def _run_batch(self, tiles: Sequence[Pixels], threshold: float) -> Floats:
        device, shape = self._device, (len(tiles), *tiles[0].shape)
        # Filled before its turn, and pinned, so that the GPU does not wait for the copy.
        batch = torch.empty(shape, dtype=torch.uint8, pin_memory=device.type == "cuda")
        np.stack(tiles, out=batch.numpy())
        return _device_thread.submit(self._candidates, batch, threshold).result()

    @torch.inference_mode()
    def _candidates(self, batch: Tensor, threshold: float) -> Floats:
        device = self._device
        pixels = batch.to(device, non_blocking=True).contiguous(memory_format=torch.channels_last)
        with torch.autocast(device.type, torch.float16, enabled=device.type != "cpu"):
            candidates = self._network(pixels, torch.tensor(threshold, device=device))
        rows: Floats = candidates.cpu().numpy()
        return rows

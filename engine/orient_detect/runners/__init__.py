"""Runners take tiles through a network.

For each tile they return one row a candidate:
``x, y, length, width, angle, raw score, class, tile in the batch, cell x, cell y``.
"""

import os
import platform
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Protocol

import cv2

from ..boxes import Floats, Pixels
from ..errors import ModelError
from ..model_file import ULTRALYTICS, Model
from ..tiles import Rect, Tiling
from .onnx_runner import OnnxRunner
from .ultralytics_runner import UltralyticsRunner

DEVICES = ("auto", "cpu", "cuda", "mps")


class Runner(Protocol):
    """Several threads may call `run` at once."""

    batch_size: int

    def tiling(self, size: int | None, image: Rect) -> Tiling:
        """How to cut `image` for this network, in tiles of `size` or of the size that suits it."""
        ...

    def run(self, tiles: Sequence[Pixels], threshold: float) -> list[Floats]:
        """Tiles are (3, height, width) RGB, with sides that are multiples of 32."""
        ...


def open_runner(model: Model, device: str = "auto") -> Runner:
    if model.card.architecture == ULTRALYTICS:
        if device not in ("auto", "cpu"):
            raise ModelError("An Ultralytics model runs on the CPU only; leave out --device.")
        return UltralyticsRunner(model)
    device = chosen_device(device)
    if device == "cpu" and model.ranges() and _has_fast_integers():
        from .openvino_runner import OpenVinoRunner

        return OpenVinoRunner(model)
    if device == "cpu":
        return OnnxRunner(model)
    from ..networks.weights import load_detector
    from .torch_runner import TorchRunner

    return TorchRunner(load_detector(model), device)


def _has_fast_integers() -> bool:
    """Without VNNI, sums of 8-bit products overflow, and are hardly faster."""
    if os.getenv("ORIENT_DETECT_EXACT") or not find_spec("openvino"):
        return False
    features = map(cv2.getHardwareFeatureName, filter(cv2.checkHardwareSupport, range(256)))
    return not {"AVX512VNNI", "AVX_VNNI"}.isdisjoint(features)


def chosen_device(device: str) -> str:
    """The device that `device` stands for on this machine."""
    if device not in DEVICES:
        raise ModelError(f"There is no device {device!r}; use {', '.join(DEVICES)}.")
    if device == "cpu":
        return device
    # Importing torch takes seconds, so look for the signs of a GPU first.
    may_have_gpu = shutil.which("nvidia-smi") or platform.machine() == "arm64"
    if device == "auto" and not (may_have_gpu and find_spec("torch")):
        return "cpu"
    if not find_spec("torch"):
        raise ModelError("A GPU needs torch; install orient-detect[train] or use the CPU.")
    import torch

    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if device == "auto":
        return next((name for name, is_there in available.items() if is_there), "cpu")
    if not available[device]:
        raise ModelError(f"Torch finds no {device} device on this machine; use the CPU.")
    return device

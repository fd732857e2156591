"""The models that the worker keeps warm."""

import time
from dataclasses import asdict
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np

from ..errors import ModelError
from ..model_file import model_path, open_model, starter_models
from ..runners import open_runner
from ..tiles import Rect
from .channel import Message, Request

_TRIAL = Rect(0, 0, 10_000, 10_000)


class WarmModel:
    def __init__(self, path: Path) -> None:
        self.model = open_model(path)
        self.runner = open_runner(self.model)

    @cached_property
    def seconds_a_pixel(self) -> float:
        """For one worker, from a trial on this machine."""
        size, halo, _ = self.runner.tiling(256, _TRIAL)
        tile = np.zeros((3, size + 2 * halo, size + 2 * halo), np.uint8)
        self.runner.run([tile], 1)  # the first run sets things up
        start = time.perf_counter()
        self.runner.run([tile], 1)
        return float((time.perf_counter() - start) / tile[0].size)


def warm_model(model: str) -> WarmModel:
    path = model_path(model)
    return _cached(path, path.stat().st_mtime_ns)


def cards(request: Request) -> Message:
    """Of the starter models and of some files. One that cannot be opened has a `problem`."""
    rows = []
    for model in [*starter_models(), *request.message["paths"]]:
        try:
            path = model_path(model)
            rows.append({"model": model, "card": _card(path, path.stat().st_mtime_ns)})
        except ModelError as error:
            rows.append({"model": model, "problem": str(error)})
    return {"models": rows}


@cache
def _card(path: Path, _modified: int) -> Message:
    return asdict(open_model(path).card)


@lru_cache(maxsize=3)
def _cached(path: Path, _modified: int) -> WarmModel:
    return WarmModel(path)

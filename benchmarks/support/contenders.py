"""The programs that are timed: ``python -m benchmarks.support.contenders NAME RASTER MODEL``."""

import sys
import time
from collections.abc import Callable
from itertools import product
from typing import Any

from .peer import OVERLAP, SIDE


def bare_loop(raster: str, infer: Callable[[Any], object]) -> None:
    """It reads the tiles and runs the network, and neither decodes boxes nor writes them."""
    import numpy as np
    import rasterio

    with rasterio.open(raster) as image:
        starts = ([*range(0, side - SIDE, SIDE - OVERLAP), side - SIDE] for side in image.shape)
        for top, left in product(*starts):
            tile = image.read(window=((top, top + SIDE), (left, left + SIDE)))
            infer(np.multiply(tile[None], 1 / 255, dtype=np.float32))


def onnxruntime_loop(raster: str, model: str) -> None:
    import onnxruntime

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    bare_loop(raster, lambda tile: session.run(None, {"images": tile}))


def openvino_loop(raster: str, model: str) -> None:
    import openvino

    bare_loop(raster, openvino.compile_model(model, "CPU"))


def sahi(raster: str, model: str) -> None:
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    detector = AutoDetectionModel.from_pretrained(
        "ultralytics", model, image_size=SIDE, device="cpu"
    )
    share = OVERLAP / SIDE
    get_sliced_prediction(raster, detector, SIDE, SIDE, share, share, False, verbose=0)


def python_api(raster: str, output: str) -> None:
    import orient_detect

    orient_detect.detect(raster).to_file(output)


def network_alone(raster: str, model: str) -> None:
    """Prints the seconds that the run's tiles need in the network, with nothing else going on."""
    from concurrent.futures import ThreadPoolExecutor
    from pathlib import Path

    from orient_detect.cores import tiles_in_network
    from orient_detect.model_file import open_model
    from orient_detect.raster.own_pixels import own_pixels
    from orient_detect.runners import open_runner
    from orient_detect.search import Search
    from orient_detect.tile_search import TileSearch, reduced_extent

    opened = open_model(model)
    runner, floor = open_runner(opened), opened.card.lowest_raw_score(0.5)
    with own_pixels(Path(raster)) as view:
        tiles = [
            view.read(tile.window.within(reduced_extent(view, sweep.reduction)), sweep.reduction)
            .padded_to(tile.window)
            .pixels
            for sweep, part in Search(TileSearch(runner, opened.card, 0.5)).plan(
                view, [view.extent]
            )
            for tile in part
        ]
    with ThreadPoolExecutor(tiles_in_network()) as pool:
        start = time.perf_counter()
        list(pool.map(lambda tile: runner.run([tile], floor), tiles))
        print(time.perf_counter() - start)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])

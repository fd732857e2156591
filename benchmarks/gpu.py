"""On a GPU: from pixels in memory to merged boxes against Ultralytics, and VODet's paper size."""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from devtools.drawn_scene import draw_scene
from orient_detect.imagery import ArrayImagery
from orient_detect.model_file import open_model
from orient_detect.networks.architectures import build_detector
from orient_detect.networks.weights import load_detector
from orient_detect.runners import chosen_device
from orient_detect.runners.torch_runner import TorchRunner
from orient_detect.search import Search
from orient_detect.settings import DEFAULT_CONFIDENCE, DEFAULT_MODEL
from orient_detect.tile_search import TileSearch

from .support.peer import OVERLAP, PEER, SIDE, peer_files
from .support.timing import print_row, ratios, spread


def seconds_of(work: Callable[[], object], rounds: int) -> list[float]:
    """The first run only warms up. Each ends with its results on the CPU, so none is cut short."""
    ends = []
    for _ in range(rounds + 1):
        work()
        ends.append(time.perf_counter())
    return list(np.diff(ends))


def main() -> None:
    from ultralytics import YOLO

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu only shows that this runs")
    parser.add_argument("--side", type=int, default=10_000)
    parser.add_argument("--batches", type=int, nargs="+", default=[8, 16, 32, 64])
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    device, side, model = chosen_device(options.device), options.side, open_model(DEFAULT_MODEL)
    scene = draw_scene().pixels.transpose(1, 2, 0)
    pixels = np.pad(scene, ((0, side), (0, side), (0, 0)), "wrap")[:side, :side].copy()
    timed = partial(seconds_of, rounds=options.rounds)

    search = Search(
        TileSearch(TorchRunner(load_detector(model), device), model.card, DEFAULT_CONFIDENCE)
    )
    own = timed(lambda: search.everything(ArrayImagery(pixels)))
    starts = [*range(0, side - SIDE, SIDE - OVERLAP), side - SIDE]
    tiles = [pixels[y : y + SIDE, x : x + SIDE] for y, x in product(starts, starts)]
    with TemporaryDirectory() as folder:
        predict = partial(YOLO(peer_files(Path(folder))[0]), imgsz=SIDE, half=True, device=device)

    def peer(batch: int) -> None:
        for start in range(0, len(tiles), batch):
            for result in predict(tiles[start : start + batch], verbose=False):
                result.obb.cpu()

    theirs = min((timed(partial(peer, batch)) for batch in options.batches), key=np.median)
    paper = TorchRunner(build_detector(replace(model.card, architecture="vodet-paper")), device)
    batch = [np.ascontiguousarray(tiles[0].transpose(2, 0, 1))] * paper.batch_size
    milliseconds = [1000 * each / len(batch) for each in timed(lambda: paper.run(batch, 0.2))]
    print_row(f"on {device}", "time", "against ours", is_heading=True)
    print_row(f"{DEFAULT_MODEL}, {side} px a side", spread(own, " s"), "")
    print_row(f"{PEER} at its best batch", spread(theirs, " s"), spread(ratios(theirs, own), "x"))
    print_row(f"vodet-paper, one {SIDE} px tile", spread(milliseconds, " ms"), "")


if __name__ == "__main__":
    main()

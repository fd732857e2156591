"""Time the starter networks against YOLO11n-obb on one tile, side by side in ONNX Runtime."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch
from torch.utils.flop_counter import FlopCounterMode

from devtools.drawn_scene import draw_scene
from orient_detect.cores import core_count
from orient_detect.model_file import open_model, starter_models
from orient_detect.networks.weights import load_detector

from .support.peer import PEER, SIDE, peer_files, peer_network

ROUNDS = 40

Contender = tuple[Callable[[], object], float]  # one run, and its GFLOP


def gigaflops(network: torch.nn.Module, *inputs: torch.Tensor) -> float:
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        network.eval()(*inputs)
    return float(counter.get_total_flops()) / 1e9


def session_of(path: str | Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = core_count()
    # A waiting session's threads would otherwise take time from the one being measured.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def starter(path: Path, tile: torch.Tensor) -> Contender:
    model, session = open_model(path), session_of(path)
    threshold = torch.tensor(model.card.lowest_raw_score(0.5))
    inputs = {"pixels": tile.numpy(), "threshold": threshold.numpy()}
    return lambda: session.run(None, inputs), gigaflops(load_detector(model), tile, threshold)


def peer(tile: torch.Tensor) -> Contender:
    with TemporaryDirectory() as folder:
        network, session = peer_network(), session_of(peer_files(Path(folder))[1])
    inputs = {"images": (tile / 255).numpy()}
    return lambda: session.run(None, inputs), gigaflops(network, tile / 255)


def main() -> None:
    # A tile full of objects, as our heads work harder the more they find.
    tile = torch.from_numpy(np.tile(draw_scene().pixels, (1, 2, 2))[None, :, :SIDE, :SIDE].copy())
    contenders = {PEER: peer(tile)} | {n: starter(p, tile) for n, p in starter_models().items()}
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, (run, _) in contenders.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    print(f"One {SIDE} px tile, ONNX Runtime {onnxruntime.__version__}, {core_count()} cores\n")
    print(f"| network | GFLOP | ms | speed against {PEER} (10% to 90%) |\n" + "|---" * 4 + "|")
    for name, (_, work) in contenders.items():
        low, middle, high = np.percentile(np.divide(seconds[PEER], seconds[name]), (10, 50, 90))
        milliseconds = 1000 * np.median(seconds[name])
        ratio = f"{middle:.2f}x ({low:.2f} to {high:.2f})"
        print(f"| {name} | {work:.1f} | {milliseconds:.1f} | {ratio} |")


if __name__ == "__main__":
    main()

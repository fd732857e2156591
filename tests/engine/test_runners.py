"""Torch and OpenVINO against ONNX Runtime, on the CPU and on whatever GPU there is."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import psutil
import pytest
import torch

from orient_detect.errors import ModelError
from orient_detect.imagery import ArrayImagery
from orient_detect.model_file import open_model
from orient_detect.networks.weights import load_detector
from orient_detect.runners import open_runner
from orient_detect.runners.onnx_runner import OnnxRunner
from orient_detect.runners.torch_runner import TorchRunner
from orient_detect.search import Search
from orient_detect.tile_search import TileSearch
from support.shapes import best_matches, polygons

needs_openvino = pytest.mark.skipif(not find_spec("openvino"), reason="no OpenVINO")

DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")),
    pytest.param("mps", marks=pytest.mark.skipif(not torch.mps.is_available(), reason="no MPS")),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["vodet", "mgar"])
def test_torch_finds_the_same_boxes_in_batches_of_mixed_tiles(scene, name, device):
    model, imagery = open_model(name), ArrayImagery(scene.pixels.transpose(1, 2, 0).copy())
    expected, found = (
        Search(TileSearch(runner, model.card, 0.5), tile_size=192).everything(imagery)
        for runner in (OnnxRunner(model), TorchRunner(load_detector(model), device))
    )
    overlaps, rows = best_matches(polygons(expected.boxes), polygons(found.boxes))
    if device == "cpu":
        assert len(found) == len(expected) > 100
        assert overlaps.min() > 0.999
    assert np.mean(overlaps > 0.8) >= 0.98
    assert np.median(np.abs(found.scores[rows] - expected.scores)) < 0.01


@pytest.mark.parametrize("name", ["vodet", "mgar"])
def test_8_bit_integers_find_nearly_the_same_boxes_far_into_a_tile(scene, name):
    model = open_model(name)
    if isinstance(open_runner(model, "cpu"), OnnxRunner):
        pytest.skip("this CPU has no VNNI")
    imagery = ArrayImagery(
        np.pad(scene.pixels.transpose(1, 2, 0), ((0, 0), (1216, 0), (0, 0)), "edge")
    )
    expected, found = (
        Search(TileSearch(runner, model.card, conf)).everything(imagery)
        for runner, conf in ((OnnxRunner(model), 0.5), (open_runner(model, "cpu"), 0.4))
    )
    overlaps, rows = best_matches(polygons(expected.boxes), polygons(found.boxes))
    assert np.mean(overlaps > 0.7) >= 0.97
    assert np.median(overlaps) > 0.92
    assert np.median(np.abs(found.scores[rows] - expected.scores)) < 0.03


@needs_openvino
def test_openvino_meets_few_numbers_of_cells_as_it_keeps_memory_for_each(scene):
    from orient_detect.runners.openvino_runner import OpenVinoRunner

    runner, tile = OpenVinoRunner(open_model("vodet")), scene.pixels[:, :512, :512].copy()
    process = psutil.Process()
    runner.run([tile, tile], 0.001)
    before = process.memory_info().rss
    counts = {len(runner.run([tile], floor)[0]) for floor in np.linspace(0.01, 0.7, 150)}
    assert len(counts) > 100
    assert process.memory_info().rss - before < 60e6


@needs_openvino
def test_openvino_gives_each_candidate_once(scene):
    from orient_detect.runners.openvino_runner import OpenVinoRunner

    (rows,) = OpenVinoRunner(open_model("vodet")).run([scene.pixels[:, :64, :64].copy()], 0)
    assert len(np.unique(rows, axis=0)) == len(rows) > 64


@needs_openvino
def test_openvino_s_telemetry_is_never_loaded():
    script = "import sys, orient_detect.runners.openvino_runner; print(*sys.modules)"
    assert b"telemetry" not in subprocess.check_output([sys.executable, "-c", script])


def test_the_batch_shrinks_when_memory_runs_out(scene):
    network, room = load_detector(open_model("vodet")), [1]

    def check_memory(_network, inputs):
        if len(inputs[0]) > room[0]:
            raise torch.OutOfMemoryError("CUDA out of memory")

    tiles = [scene.pixels[:, 192:384, left : left + 192].copy() for left in range(0, 512, 128)]
    runner = TorchRunner(network, "cpu")
    expected = runner.run(tiles, 0.3)
    network.register_forward_pre_hook(check_memory)
    assert list(map(len, runner.run(tiles, 0.3))) == list(map(len, expected))
    assert runner.batch_size == 1
    room[0] = 0
    with pytest.raises(ModelError, match="too little free memory"):
        runner.run(tiles, 0.3)

"""Torch against ONNX Runtime, on the CPU and on whatever GPU there is."""

import numpy as np
import pytest
import torch

from orient_detect.imagery import ArrayImagery
from orient_detect.model_file import open_model
from orient_detect.networks.weights import load_detector
from orient_detect.runners import open_runner
from orient_detect.runners.torch_runner import TorchRunner
from orient_detect.search import Search
from orient_detect.tile_search import TileSearch
from support.shapes import best_matches, polygons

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
        for runner in (open_runner(model, "cpu"), TorchRunner(load_detector(model), device))
    )
    overlaps, rows = best_matches(polygons(expected.boxes), polygons(found.boxes))
    if device == "cpu":
        assert len(found) == len(expected) > 100
        assert overlaps.min() > 0.999
    assert np.mean(overlaps > 0.8) >= 0.98
    assert np.median(np.abs(found.scores[rows] - expected.scores)) < 0.01

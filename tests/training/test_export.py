"""A graph is traced on one tile with every cell picked, and must hold for any other."""

from pathlib import Path

import numpy as np
import pytest
import torch

import orient_detect
from orient_detect.card import Card
from orient_detect.model_file import open_model
from orient_detect.networks.architectures import build_detector
from orient_detect.networks.mgar import MgarHead
from orient_detect.networks.weights import load_detector, weight_bytes
from orient_detect.runners import open_runner
from orient_detect.runners.torch_runner import TorchRunner
from orient_detect_training.export import save_model

CODINGS = ["mgar-per-bin:5", "regression", "csl", "dcl-gray:64", "dcl-binary:64"]
NETWORKS = [
    ("vodet-light", None),
    *(("mgar-light", coding) for coding in CODINGS),
    ("mgar-mobilenetv2", "mgar:5"),
    pytest.param("vodet-paper", None, marks=pytest.mark.slow),
    pytest.param("mgar-paper", "mgar:5", marks=pytest.mark.slow),
]


@pytest.mark.parametrize(("architecture", "coding"), NETWORKS)
def test_the_graph_gives_the_network_s_boxes(tmp_path, architecture, coding):
    torch.manual_seed(0)
    card = Card("test", architecture, ("a", "b", "c"), coding)
    network = build_detector(card)
    if isinstance(network.head, MgarHead):
        network.head.anchors.uniform_(8, 40)
    tile = torch.randint(256, (3, 224, 96), dtype=torch.uint8)
    with torch.no_grad():
        for _ in range(3):  # without statistics, all cells would score the same
            network.dense(tile[None])
    save_model(weight_bytes(network), card, tmp_path / "m.onnx")

    model = open_model(tmp_path / "m.onnx")
    graph, reference = open_runner(model, "cpu"), TorchRunner(load_detector(model), "cpu")
    scores = np.sort(reference.run([tile.numpy()], 0)[0][:, 5])
    for threshold in (0, scores[-2:].mean(), 1):
        (rows,), (expected,) = (each.run([tile.numpy()], threshold) for each in (graph, reference))
        assert rows.shape == expected.shape
        assert np.isclose(rows, expected, rtol=1e-3, atol=0.01).all(axis=1).sum() >= 0.99 * len(
            rows
        )
    assert str(Path(orient_detect.__file__).parent).encode() not in model.content

"""Every network learns, is saved and loaded, and gives the same boxes in both runtimes."""

from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
import torch

from orient_detect.boxes import corners
from orient_detect.card import Card
from orient_detect.model_file import open_model
from orient_detect.networks.architectures import build_detector
from orient_detect.networks.mgar import MgarHead
from orient_detect.networks.weights import load_detector, weight_bytes
from orient_detect.runners import open_runner
from orient_detect.runners.torch_runner import TorchRunner
from orient_detect_training.datasets import read_dataset
from orient_detect_training.datasets.files import read_image
from orient_detect_training.export import save_model
from orient_detect_training.feed.stream import CropStream
from orient_detect_training.learner import Learner
from orient_detect_training.losses.anchors import fitted_anchors
from orient_detect_training.recipe import RECIPES, Augmentation
from orient_detect_training.scoring.evaluation import evaluate
from orient_detect_training.scoring.metrics import precision_summary
from orient_detect_training.team import Team
from support.datasets import dota_lines, write_image, write_text

SIDE = 96


@pytest.fixture(scope="module")
def bars(tmp_path_factory):
    """Four images of red and green bars at all angles."""
    folder, random = tmp_path_factory.mktemp("bars"), np.random.default_rng(0)
    for number in range(4):
        image = random.integers(40, 70, (SIDE, SIDE, 3), np.uint8)
        places = np.array([[24, 24], [72, 24], [24, 72], [72, 72]]) + random.uniform(-4, 4, (4, 2))
        angles = np.radians(np.arange(4) * 45 + number * 11 + 3)
        rows = np.column_stack(
            [places, random.uniform(30, 38, 4), random.uniform(11, 14, 4), angles]
        )
        boxes = {"red": rows[number % 2 :: 2], "green": rows[1 - number % 2 :: 2]}
        for each, colour in zip(boxes.values(), ((230, 40, 40), (40, 230, 40)), strict=True):
            cv2.fillPoly(image, (corners(each) - 0.5).round().astype(np.int32), colour)
        write_image(folder / "images" / f"{number}.png", image.transpose(2, 0, 1))
        write_text(folder / "labelTxt" / f"{number}.txt", "\n".join(dota_lines(boxes)))
    return read_dataset(folder, for_training=True)


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("architecture", "coding", "recipe_name", "steps"),
    [
        ("vodet-light", None, "default", 200),
        slow("mgar-light", "mgar:5", "default", 200),
        ("mgar-light", "mgar-per-bin:5", "default", 200),
        slow("mgar-light", "regression", "default", 200),
        slow("mgar-light", "csl", "default", 200),
        slow("mgar-light", "dcl-gray:64", "default", 200),
        slow("mgar-light", "dcl-binary:64", "default", 200),
        slow("mgar-light", "mgar:3", "default", 200),
        slow("mgar-mobilenetv2", "mgar:5", "default", 250),
        slow("vodet-light", None, "paper", 600),
        slow("mgar-light", "mgar:5", "paper", 1500),
        slow("vodet-paper", None, "default", 150),
        slow("mgar-paper", "mgar:5", "default", 150),
    ],
)
def test_it_learns_and_survives_saving(bars, tmp_path, architecture, coding, recipe_name, steps):
    torch.manual_seed(0)
    card = Card("test", architecture, bars.classes, coding)
    network = build_detector(card)
    if isinstance(network.head, MgarHead):
        network.head.anchors.copy_(fitted_anchors(*bars.teachable_boxes()))
    recipe = replace(RECIPES[recipe_name].with_batches(SIDE, 4), warmup_steps=10)
    recipe = replace(recipe, rate=3 * recipe.rate)  # a few images bear a faster pace
    learner = Learner(network, recipe, Team(torch.device("cpu")))
    for step, batch in enumerate(
        islice(CropStream(bars, card, recipe, Augmentation(), [0]), steps)
    ):
        learner.learn(batch, step / steps)
    save_model(weight_bytes(learner.averaged), card, tmp_path / "m.onnx")

    model = open_model(tmp_path / "m.onnx")
    assert model.card == card
    onnx_runner = open_runner(model, "cpu")
    assert precision_summary(evaluate(onnx_runner, card, bars))["ap50"] >= 90
    tile = np.tile(read_image(bars.images[0].path).transpose(2, 0, 1), (1, 1, 2))
    (rows,), (torch_rows,) = (
        runner.run([tile], 0.1)
        for runner in (onnx_runner, TorchRunner(load_detector(model), "cpu"))
    )
    assert len(rows) >= 4
    assert rows == pytest.approx(torch_rows, abs=0.01)
    assert onnx_runner.run([tile], 1.0)[0].shape == (0, 10)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")
@pytest.mark.parametrize("name", ["vodet", "mgar"])
def test_a_gpu_s_replayed_steps_follow_those_of_a_cpu(bars, name):
    model = open_model(name)
    recipe = replace(RECIPES["default"], crop_sizes=(96, 128), batch_pixels=8 * SIDE**2)
    batches = list(islice(CropStream(bars, model.card, recipe, Augmentation(), [0]), 60))
    learners = (
        Learner(load_detector(model), recipe, Team(torch.device(device)))
        for device in ("cpu", "cuda")
    )
    on_cpu, on_gpu = (np.array([each.learn(b, 0) for b in batches]) for each in learners)
    assert on_gpu[:6] == pytest.approx(on_cpu[:6], rel=0.1)
    assert on_gpu[-20:].mean() == pytest.approx(on_cpu[-20:].mean(), rel=0.25)
    assert on_gpu[-20:].mean() < on_gpu[0] / 2


def test_the_paper_size_vodet_has_the_paper_s_parameter_count():
    network = build_detector(Card("test", "vodet-paper", tuple("abcdefghijklmno")))
    assert sum(weight.numel() for weight in network.parameters()) == pytest.approx(
        27.28e6, rel=0.03
    )

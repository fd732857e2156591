from dataclasses import replace
from itertools import islice

import pytest
import torch
from click.testing import CliRunner

import orient_detect
from devtools.distil import __main__ as distil
from devtools.distil.large import large_network
from devtools.distil.pupil import Lesson, Pupil, feature_loss, output_loss
from orient_detect.model_file import open_model
from orient_detect.networks.weights import load_detector
from orient_detect_training.datasets import read_dataset
from orient_detect_training.feed.stream import CropStream
from orient_detect_training.learner import Learner
from orient_detect_training.recipe import RECIPES
from orient_detect_training.team import Team
from support.datasets import drawn_dota

SIDE = 128
RECIPE = replace(RECIPES["fine-tune"].with_batches(SIDE, 2), rate=2e-4, warmup_steps=1)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return drawn_dota(tmp_path_factory.mktemp("drawn"))


@pytest.fixture(scope="module")
def batches(data):
    card = open_model("vodet").card
    dataset = read_dataset(data, for_training=True).led_by(card.classes)
    return list(islice(CropStream(dataset, card, RECIPE, RECIPE.augmentation, [0]), 12))


def starter():
    return load_detector(open_model("vodet")).eval()


@torch.no_grad()
def test_features_are_right_if_any_linear_map_gives_the_teacher_s(batches):
    torch.manual_seed(0)
    cells = starter().dense(batches[0].pixels.repeat(1, 1, 4, 4))
    cells = cells._replace(features=torch.randn_like(cells.features))
    mapped = cells.features @ torch.randn(64, 192) + 3
    related, unrelated = (
        feature_loss(cells, cells._replace(features=each), 4 * SIDE)
        for each in (mapped, torch.randn_like(mapped))
    )
    assert related < 0.01
    assert 2.5 < unrelated <= 3


def test_a_pupil_keeps_to_its_teacher_where_the_labels_are_missing(batches):
    team, teacher, unseen = Team(torch.device("cpu")), starter(), batches[0]
    pupil, alone = Pupil(starter(), RECIPE, team, teacher), Learner(starter(), RECIPE, team)
    for batch in batches[1:]:
        bare = batch._make([batch.pixels, *(each[:0] for each in batch[1:5]), batch.zones])
        for learner in (pupil, alone):
            learner.learn(bare, 0)
    with torch.no_grad():
        lesson = Lesson.of(teacher.head, teacher.dense(unseen.pixels), unseen)
        own, taught, untaught = (
            output_loss(network.head, network.dense(unseen.pixels), lesson)
            for network in (teacher, pupil.averaged, alone.averaged)
        )
    assert own < taught < untaught


@torch.no_grad()
def test_the_large_network_has_the_light_one_s_slots(batches):
    large, light = (
        network.dense(batches[0].pixels)
        for network in (large_network(15, pretrained=False).eval(), starter())
    )
    assert large.objectness.shape == light.objectness.shape
    assert torch.equal(large.grid, light.grid)


def test_the_script_writes_a_model_that_detects(data, scene_path, tmp_path, monkeypatch):
    monkeypatch.setattr(distil, "large_network", lambda *_, **__: starter())
    for name in ("LARGE_RECIPE", "PUPIL_RECIPE"):
        monkeypatch.setattr(distil, name, replace(RECIPE, sharpness_radius=0.5))
    options = [
        "--data",
        data,
        "--large-minutes",
        0.01,
        "--minutes",
        0.02,
        "-o",
        tmp_path / "m.onnx",
    ]
    refused, done = (
        CliRunner().invoke(distil.main, map(str, [name, *options])) for name in ("mgar", "vodet")
    )
    assert "must be a vodet-light" in refused.stderr
    assert done.exit_code == 0, done.exception
    card = open_model(tmp_path / "m.onnx").card
    assert (card.parent, card.terms) == ("vodet", open_model("vodet").card.terms)
    assert card.training["teacher"]["steps"] > 1
    found = orient_detect.detect(scene_path, model=tmp_path / "m.onnx")
    assert found["class"].value_counts()["ship"] > 45

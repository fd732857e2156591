"""Sharpness-aware steps."""

import copy
from dataclasses import replace

import pytest
import torch
from torch import nn

from orient_detect.model_file import open_model
from orient_detect.networks.weights import load_detector
from orient_detect_training.datasets import read_dataset
from orient_detect_training.feed.stream import CropStream
from orient_detect_training.learner import Learner
from orient_detect_training.recipe import RECIPES
from orient_detect_training.sharpness import uphill
from orient_detect_training.team import Team
from support.datasets import drawn_dota


@pytest.fixture
def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 8, 3, bias=False), nn.ReLU(), nn.Conv2d(8, 1, 1))


def loss_of(network):
    pixels = torch.randn(2, 3, 9, 9, generator=torch.Generator().manual_seed(1))
    return network(pixels).square().mean()


def test_the_weights_go_uphill_by_the_radius_and_come_back_exactly(network):
    before, loss = copy.deepcopy(network), loss_of(network)
    loss.backward()
    with uphill(network, 0.1):
        assert all(weight.grad is None for weight in network.parameters())
        assert loss_of(network) > loss
        moves = [
            (network[i].weight - old).flatten(1) / old.flatten(1).square().mean(1, True).sqrt()
            for i, old in ((0, before[0].weight), (2, before[2].weight))
        ]
        assert nn.utils.get_total_norm(moves).item() == pytest.approx(0.1, rel=1e-3)
    assert all(map(torch.equal, network.parameters(), before.parameters()))


def test_weights_with_no_slope_stay(network):
    loss = loss_of(network)
    (0 * loss).backward()
    with uphill(network, 0.1):
        assert loss_of(network) == loss


def test_a_step_follows_the_slope_uphill_and_reports_the_loss_where_it_stood(tmp_path):
    model, recipe = open_model("vodet"), RECIPES["polish"].with_batches(128, 2)
    dataset = read_dataset(drawn_dota(tmp_path), for_training=True).led_by(model.card.classes)
    batch = next(iter(CropStream(dataset, model.card, recipe, recipe.augmentation, [0])))
    aware, plain = (
        Learner(load_detector(model), each, Team(torch.device("cpu")))
        for each in (recipe, replace(recipe, sharpness_radius=0))
    )
    assert aware.learn(batch, 0) == plain.learn(batch, 0)
    assert not all(map(torch.equal, aware.averaged.parameters(), plain.averaged.parameters()))

"""The parent's hold on a network that is being fine-tuned."""

import pytest
import torch

from orient_detect.card import Card
from orient_detect.networks.architectures import build_detector
from orient_detect_training.datasets import read_dataset
from orient_detect_training.teacher import Teacher
from support.datasets import drawn_dota


@pytest.mark.parametrize(("steps", "left"), [(0, 0.998), (500, 0.998), (5000, 0.9998)])
def test_the_body_is_drawn_back_to_the_parent_and_the_head_is_free(tmp_path, steps, left):
    dataset = read_dataset(drawn_dota(tmp_path), for_training=True)
    network = build_detector(Card("test", "vodet-light", dataset.classes)).requires_grad_(False)
    teacher = Teacher(network, dataset, dataset.classes, {}, torch.device("cpu"))
    before = {name: weight.clone() for name, weight in network.named_parameters()}
    for weight in network.parameters():
        weight += 1
    teacher.draw_back(network, steps, rate_share=1)
    for name, weight in network.named_parameters():
        expected = 1 if name.startswith("head") else left
        assert (weight - before[name]).mean().item() == pytest.approx(expected, abs=1e-5)

"""The parent's hold on a network that is being fine-tuned."""

import numpy as np
import pytest
import rasterio.features
import torch

from orient_detect.card import Card
from orient_detect.model_file import open_model
from orient_detect.networks.architectures import build_detector
from orient_detect.networks.weights import load_detector
from orient_detect_training.datasets import read_dataset
from orient_detect_training.datasets.labels import Dataset
from orient_detect_training.feed.batch import Batch
from orient_detect_training.feed.crops import Crop
from orient_detect_training.teacher import Teacher
from support.datasets import drawn_dota
from support.shapes import polygons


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


@pytest.mark.parametrize("name", ["vodet", "mgar"])
def test_no_cell_is_told_to_keep_a_rejected_car(scene, name):
    """Cars are narrower than cells, so many are seen from a cell whose centre is beside them."""
    model, side = open_model(name), min(scene.pixels.shape[1:]) // 32 * 32
    parent, classes = load_detector(model), model.card.classes
    dataset = Dataset(classes, [], (frozenset(), frozenset(["small-vehicle"])))
    teacher = Teacher(parent, dataset, classes, {}, torch.device("cpu"))

    def classes_kept(rejected):
        zones = rasterio.features.rasterize(rejected, (side, side), dtype=np.int16)
        pixels, none = scene.pixels[:, :side, :side].transpose(1, 2, 0), np.empty(0, int)
        batch = Batch.of([Crop(pixels, np.empty((0, 5)), none, none > 0, zones)])
        seen = teacher.look(batch.pixels)
        wanted = teacher.advice(parent.head, seen, seen, batch)[0].wanted
        slots = (parent.head.object_shares(wanted.logit()) > 0.3).nonzero()[:, 0]
        return [classes[i] for i in parent.head.predict_slots(seen, slots).classes.argmax(1)]

    before, after = (classes_kept(polygons(scene.boxes[n])) for n in ("ship", "small-vehicle"))
    assert before.count("small-vehicle") > 50
    assert after.count("small-vehicle") <= 0.03 * before.count("small-vehicle")
    assert after.count("ship") == before.count("ship") > 50

import math

import numpy as np
import pytest
import torch
from hypothesis import given

from orient_detect.card import Card
from orient_detect.networks.angle_codings import angle_coding
from orient_detect.networks.architectures import build_detector
from orient_detect_training.feed.batch import Batch
from orient_detect_training.feed.crops import Crop
from orient_detect_training.losses import detection_loss
from orient_detect_training.losses.adacfps import adacfps, kld_loss, sim_ota
from orient_detect_training.losses.anchors import anchor_pairs, fitted_anchors
from orient_detect_training.losses.mgar import ifl
from orient_detect_training.losses.pairs import Pairs, pairs_on_boxes
from support.shapes import boxes

OBJECTS = np.array([[30, 41, 12, 6, 0.3], [90, 70, 70, 20, 2.0], [17, 101, 3, 2, 0]])


def setup(architecture, rows=OBJECTS, ignored=False):
    """The objects are in the second of two images."""
    torch.manual_seed(0)
    network = build_detector(Card("test", architecture, ("a", "b")))
    if architecture.startswith("mgar"):
        network.head.anchors.copy_(fitted_anchors(OBJECTS, np.zeros(3, int)))
    pixels = np.random.default_rng(0).integers(0, 255, (128, 128, 3), np.uint8)
    crops = [
        Crop(
            pixels,
            r,
            np.zeros(len(r), int),
            np.full(len(r), ignored),
            np.ones(pixels.shape[:2], np.int16),
        )
        for r in (rows[:0], rows)
    ]
    batch = Batch.of(crops)
    return network.head, network.dense(batch.pixels), batch


def places(head, cells, slots):
    points = head.points(cells.grid).flatten(0, 1)
    assert (slots // len(points) == 1).all()
    return points[slots % len(points)]


@given(boxes, boxes)
def test_kld_is_the_bounded_divergence_of_two_gaussians(a, b):
    def gaussian(box):
        cos, sin = math.cos(box[4]), math.sin(box[4])
        spread = torch.tensor([[cos, -sin], [sin, cos]]).double() * torch.tensor(box[2:4]) / 2
        return torch.distributions.MultivariateNormal(torch.tensor(box[:2]), spread @ spread.T)

    divergence = torch.distributions.kl_divergence(gaussian(a[0]), gaussian(b[0])).item()
    expected = 1 - 1 / (1 + math.log1p(divergence))
    assert kld_loss(torch.tensor(a), torch.tensor(b)).item() == pytest.approx(expected, abs=1e-4)


def test_the_coarse_step_takes_the_ellipse_and_the_centre():
    head, cells, batch = setup("vodet-light", np.array([[64, 64, 120, 20, np.pi / 4]]))
    slots = pairs_on_boxes(head, batch, ~batch.ignored).slots
    taken = {tuple(point) for point in places(head, cells, slots).tolist()}
    assert (102, 102) in taken  # near the end of the ellipse
    assert (110, 98) not in taken  # in the box's corner
    assert (72, 56) in taken  # beside the box, but within 1.5 spacings on the coarsest level


@pytest.mark.parametrize("architecture", ["vodet-light", "mgar-light", "mgar-mobilenetv2"])
def test_the_coarse_step_misses_no_slot_even_at_the_image_s_edges(architecture):
    rows = np.random.default_rng(0).uniform((-30, -30, 20, 2, 0), (158, 158, 150, 20, 3), (60, 5))
    head, cells, batch = setup(architecture, rows)
    points = head.points(cells.grid).flatten(0, 1).numpy()
    spacings = cells.grid[:, 2].repeat_interleave(head.slots).numpy() / head.points_a_side
    offsets = (points - rows[:, None, :2]) @ (1, 1j) * np.exp(-1j * rows[:, 4:])
    in_ellipse = np.hypot(offsets.real / rows[:, 2:3], offsets.imag / rows[:, 3:4]) <= 0.5
    expected = np.argwhere(in_ellipse | (np.abs(offsets) <= 1.5 * spacings))
    expected[:, 1] += len(points)  # the second image
    pairs = torch.stack(pairs_on_boxes(head, batch, ~batch.ignored), 1)
    assert sorted(pairs.tolist()) == expected.tolist()


def test_sim_ota_takes_k_from_the_matches_and_settles_a_tie_by_cost():
    pairs = Pairs(torch.tensor([0, 0, 0, 0, 1, 1]), torch.tensor([0, 1, 2, 3, 1, 4]))
    kld = torch.tensor([0.2, 0.3, 0.4, 0.9, 0.1, 0.95])  # the matches sum to 2.2 and 0.95
    chosen = sim_ota(pairs, kld, torch.zeros(6))
    assert torch.stack(chosen, 1).tolist() == [[0, 0], [1, 1]]


def test_adacfps_gives_every_object_a_slot_however_small():
    positives = adacfps(*setup("vodet-light"))
    assert positives.boxes.unique().tolist() == [0, 1, 2]
    assert len(positives.slots.unique()) == len(positives.slots)


@pytest.mark.parametrize("architecture", ["mgar-light", "mgar-mobilenetv2"])
def test_anchor_slots_lie_within_reach_of_their_objects(architecture):
    head, cells, batch = setup(architecture)
    positives = anchor_pairs(head, batch)
    spacings = cells.grid[positives.slots // head.slots % len(cells.grid), 2] / head.points_a_side
    offsets = places(head, cells, positives.slots) - batch.boxes[positives.boxes, :2]
    assert positives.boxes.unique().tolist() == [0, 1, 2]
    assert (offsets.abs().amax(1) <= spacings).all()


def test_anchors_fit_the_sizes_in_the_data():
    sizes = np.array([[10 * 1.5**step, 4 * 1.5**step] for step in range(9)])
    rows = np.zeros((900, 5))
    rows[:, 2:4] = sizes.repeat(100, 0) * np.random.default_rng(0).uniform(0.95, 1.05, (900, 2))
    assert fitted_anchors(rows, np.zeros(900, int)).reshape(9, 2).numpy() == pytest.approx(
        sizes, rel=0.03
    )


def test_ifl_grows_as_the_overlap_falls_and_stays_finite():
    errors = torch.full((3, 1), 0.1)
    losses = ifl(angle_coding("mgar:5"), errors, 0 * errors, torch.tensor([1, 1 / math.e, 0]))
    assert losses[:2].tolist() == pytest.approx([0.18, 0.36])
    assert losses[1] < losses[2] < math.inf


@pytest.mark.parametrize("as_published", [False, True])
@pytest.mark.parametrize("architecture", ["vodet-light", "mgar-light"])
def test_an_ignored_box_is_neither_object_nor_background(architecture, as_published):
    head, cells, batch = setup(architecture, OBJECTS[1:2], ignored=True)
    loss = detection_loss(head, cells, batch, as_published=as_published)
    (gradient,) = torch.autograd.grad(loss, cells.objectness)
    silent = (gradient.flatten() == 0).nonzero()[:, 0]
    assert (gradient >= 0).all()
    assert (places(head, cells, silent) - batch.boxes[0, :2]).norm(dim=1).max() <= 35
    assert len(silent) > 50

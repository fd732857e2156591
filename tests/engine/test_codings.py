import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from orient_detect.errors import ModelError
from orient_detect.networks.angle_codings import angle_coding
from orient_detect.networks.vector_coding import atv_encode, vta_decode
from support.shapes import boxes, degrees, exact_iou, polygons

bin_edges = st.sampled_from([36.0, 45.0, 60.0, 72.0, 108.0, 120.0, 144.0])


def round_trip(name, angle):
    coding = angle_coding(name)
    shares, remainders = coding.encode(torch.tensor([angle], dtype=torch.float64))
    assert shares.shape == (1, coding.logit_count)
    return coding.decode(shares - 0.5, remainders.expand(1, coding.remainder_count)).item()


@given(boxes)
def test_a_box_survives_the_vector_coding(box):
    vectors, quadrants = atv_encode(torch.tensor(box, dtype=torch.float32))
    assert (vectors[0, 2:] >= 0).all()
    assert vectors[0, 2:4].norm() >= vectors[0, 4] - 1e-4
    decoded = vta_decode(vectors, quadrants).numpy()
    assert exact_iou(polygons(box), polygons(decoded)) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("angle", "label"), [(0, 1), (45, 1), (90, 1), (135, 0), (179.9, 0), (180, 1)]
)
def test_the_quadrant_label_is_one_on_the_axes(angle, label):
    assert atv_encode(torch.tensor([0, 0, 30, 10, np.radians(angle)]).float())[1] == label


def test_a_right_angle_is_added_only_where_the_sides_are_swapped():
    vectors, _ = atv_encode(torch.tensor([[0, 0, 30, 10, 0.0], [0, 0, 10, 30, 0.0]]))
    assert vectors[:, 2:].round().tolist() == [[30, 0, 10], [0, 30, 10]]


@given(
    st.sampled_from(["regression", "mgar:3", "mgar:4", "mgar:5", "mgar:180", "mgar-per-bin:5"]),
    degrees | bin_edges,
)
def test_mgar_loses_nothing(name, angle):
    assert round_trip(name, angle) == pytest.approx(angle, abs=1e-6)


@given(
    st.sampled_from(["csl", "dcl-binary:32", "dcl-binary:256", "dcl-gray:64"]), degrees | bin_edges
)
def test_csl_and_dcl_lose_up_to_half_a_bin(name, angle):
    assert abs(round_trip(name, angle) - angle) <= angle_coding(name).bin_width / 2 + 1e-6


def test_a_remainder_for_each_bin_uses_the_chosen_bin_s():
    logits, roots = torch.tensor([[0.0, 1, 0]]), torch.tensor([[1.0, 0.5, 0]])
    assert angle_coding("mgar-per-bin:3").decode(logits, roots - 0.5) == 60 + 60 * 0.5**2


def test_csl_s_window_wraps_around():
    shares = angle_coding("csl").encode(torch.tensor([0.0]))[0][0]
    assert shares[174] == shares[6] == pytest.approx(np.exp(-0.5))


def test_neighbouring_gray_codes_differ_in_one_bit():
    bits, _ = angle_coding("dcl-gray:64").encode((torch.arange(64) + 0.5) * 180 / 64)
    assert ((bits - bits.roll(1, 0)).abs().sum(1) == 1).all()


@pytest.mark.parametrize("name", ["mgar:7", "mgar:0", "mgar", "dcl-gray:100", "polar"])
def test_an_impossible_coding_is_refused(name):
    with pytest.raises(ModelError, match="divides 180"):
        angle_coding(name)

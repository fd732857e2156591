import numpy as np
import pytest
import shapely
import torch
from hypothesis import given
from hypothesis import strategies as st

from orient_detect.boxes import corners, normalised
from orient_detect.overlap import iou, iou_with_outlines
from orient_detect.tiles import ALIGNMENT, HALO, Rect, Tiling, tiles_over
from support.shapes import boxes, degrees, exact_iou, polygons


@given(boxes, st.integers(-3, 3))
def test_normalising_keeps_the_rectangle(box, half_turns):
    result = normalised(box + np.array([0, 0, 0, 0, half_turns * np.pi]))
    assert result[0, 2] >= result[0, 3]
    assert 0 <= result[0, 4] < np.pi
    assert exact_iou(polygons(box), polygons(result)) == pytest.approx(1, abs=1e-5)


@given(boxes, boxes)
def test_overlap_agrees_with_shapely_in_numpy_and_torch(a, b):
    expected = exact_iou(polygons(a), polygons(b))
    assert iou(a, b) == pytest.approx(expected, abs=1e-5)
    in_torch = iou(torch.tensor(a).float(), torch.tensor(b).float(), torch)
    assert in_torch.numpy() == pytest.approx(expected, abs=1e-3)


@given(boxes, boxes, st.lists(st.floats(-0.4, 0.4), min_size=8, max_size=8))
def test_overlap_with_a_skewed_label_agrees_with_shapely(box, label, nudges):
    outline = corners(label) + np.reshape(nudges, (1, 4, 2))
    expected = exact_iou(polygons(box), shapely.polygons(outline))
    assert iou_with_outlines(box, outline) == pytest.approx(expected, abs=1e-5)


@given(boxes, boxes)
def test_overlap_has_finite_gradients(a, b):
    moving = torch.tensor(b, dtype=torch.float32, requires_grad=True)
    iou(torch.tensor(a).float(), moving, torch).sum().backward()
    assert moving.grad.isfinite().all()


@given(degrees)
def test_equal_squares_on_one_centre_overlap_by_at_least_0_7071(turn):
    square = np.array([[0, 0, 10, 10, 0.0]])
    assert iou(square, square + np.array([0, 0, 0, 0, np.radians(turn)])) >= 0.7071


@given(st.integers(1, 900), st.integers(1, 900), st.integers(128, 700), st.integers(-50, 400))
def test_cores_cover_the_area_once_on_a_grid_fixed_to_the_image(width, height, size, start):
    image, area = Rect(0, 0, width, height), Rect(start, start, start + 333, start + 444)
    covered = np.zeros((1000, 1000), int)
    for _, core, window in tiles_over([area, area.grown(-9)], image, Tiling(size)):
        covered[core.top : core.bottom, core.left : core.right] += 1
        assert all(edge % ALIGNMENT == 0 for edge in (*core, *window))
        assert window == core.grown(HALO).within(image.aligned())
    wanted = area.within(image)
    assert covered.max() <= 1
    assert covered[wanted.top : wanted.bottom, wanted.left : wanted.right].all()

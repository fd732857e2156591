"""Imagery that is already in memory."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from orient_detect.imagery import ArrayImagery
from orient_detect.tiles import Rect

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)


@given(st.sampled_from([1.5, 2, 2.3, 4]), st.data())
def test_an_enlarged_window_is_a_part_of_the_enlarged_image(zoom, data):
    whole = cv2.resize(PIXELS, None, fx=zoom, fy=zoom)
    (top, bottom), (left, right) = (
        sorted(data.draw(st.sets(st.integers(0, side), min_size=2, max_size=2)))
        for side in whole.shape[:2]
    )
    patch = ArrayImagery(PIXELS).read(Rect(left, top, right, bottom), 1 / zoom)
    wanted = whole[top:bottom, left:right].transpose(2, 0, 1)
    np.testing.assert_allclose(patch.pixels.astype(int), wanted, atol=8)

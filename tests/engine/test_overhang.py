"""Boxes that reach past the image's edge."""

import numpy as np
import pytest
import shapely
from hypothesis import given

import orient_detect
from orient_detect import overhang
from orient_detect.boxes import Detections
from orient_detect.overhang import share_inside, with_overhangs_doubted
from orient_detect.tiles import Rect
from support.shapes import best_matches, boxes, on_map, polygons, write_raster

IMAGE = Rect(-10, -20, 40, 25)


@given(boxes)
def test_the_share_inside_is_shapelys(box):
    (outline,) = polygons(box)
    inside = shapely.intersection(outline, shapely.box(*IMAGE), grid_size=1e-7)
    assert share_inside(box, IMAGE) == pytest.approx([inside.area / outline.area], abs=1e-4)


def test_a_box_loses_score_as_it_leaves_the_image():
    rows = np.array([(x, 0, 20, 8, 0) for x in (15, 30, 35, 40)], float)
    found = Detections(rows, np.full(4, 0.8), np.zeros(4, int))
    inside, touching, quarter_out, half_out = with_overhangs_doubted(found, IMAGE).scores
    assert inside == touching == 0.8
    assert 0.8 > quarter_out > 0.5 > half_out


def test_only_boxes_on_a_raster_s_edge_score_lower(scene, tmp_path, monkeypatch):
    width = int(np.median(scene.boxes["ship"][:, 0])) + 8
    path = write_raster(tmp_path / "cut.tif", scene.pixels[:, :, :width])
    extent = on_map(shapely.box(0, 0, width, scene.pixels.shape[1]))
    doubted = orient_detect.detect(path)
    monkeypatch.setattr(overhang, "_POWER", 0)
    plain = orient_detect.detect(path)
    losses = plain.score.values[best_matches(doubted.geometry, plain.geometry)[1]] - doubted.score
    assert (losses[doubted.within(extent)] == 0).all()
    assert losses.max() > 0.02
    assert doubted.score.min() >= 0.5

"""Boxes that reach past the image's edge, or onto ground with no data."""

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


def scores_in(image, rows, valid=None):
    found = Detections(rows, np.full(len(rows), 0.8), np.zeros(len(rows), int))
    valid = np.ones((image.height, image.width), bool) if valid is None else valid
    return with_overhangs_doubted(found, image, image, valid).scores


def found_and_losses(path, monkeypatch, rule, switched_off):
    """The boxes, and how much score each loses to the rule."""
    doubted = orient_detect.detect(path)
    monkeypatch.setattr(overhang, rule, switched_off)
    plain = orient_detect.detect(path)
    losses = plain.score.values[best_matches(doubted.geometry, plain.geometry)[1]] - doubted.score
    return doubted, losses


@given(boxes)
def test_the_share_inside_is_shapelys(box):
    (outline,) = polygons(box)
    inside = shapely.intersection(outline, shapely.box(*IMAGE), grid_size=1e-7)
    assert share_inside(box, IMAGE) == pytest.approx([inside.area / outline.area], abs=1e-4)


def test_a_box_loses_score_as_it_leaves_the_image():
    rows = np.array([(x, 0, 20, 8, 0) for x in (15, 30, 35, 40)], float)
    inside, touching, quarter_out, half_out = scores_in(IMAGE, rows)
    assert inside == touching == 0.8
    assert 0.8 > quarter_out > 0.5 > half_out


@given(boxes)
def test_a_collar_of_no_data_costs_about_what_the_image_s_edge_does(box):
    box[:, :2] = np.clip(box[:, :2], IMAGE[:2], IMAGE[2:])
    valid = np.pad(np.ones((IMAGE.height, IMAGE.width), bool), ((0, 7), (0, 30)))
    collared = IMAGE._replace(right=IMAGE.right + 30, bottom=IMAGE.bottom + 7)
    assert scores_in(collared, box, valid) == pytest.approx(scores_in(IMAGE, box), abs=0.1)


def test_a_raster_s_collar_lowers_the_scores_of_the_boxes_on_it(scene, tmp_path, monkeypatch):
    pixels, width = scene.pixels.clip(1), int(np.median(scene.boxes["ship"][:, 0])) + 8
    pixels[:, :, width:] = 0
    path = write_raster(tmp_path / "collared.tif", pixels, nodata=0)
    data = on_map(shapely.box(-100, -100, width, pixels.shape[1] + 100))
    doubted, losses = found_and_losses(path, monkeypatch, "_share_without_data", lambda *_: 0)
    assert (losses[doubted.within(data)] == 0).all()
    assert losses.max() > 0.02


def test_only_boxes_on_a_raster_s_edge_score_lower(scene, tmp_path, monkeypatch):
    width = int(np.median(scene.boxes["ship"][:, 0])) + 8
    path = write_raster(tmp_path / "cut.tif", scene.pixels[:, :, :width])
    extent = on_map(shapely.box(0, 0, width, scene.pixels.shape[1]))
    doubted, losses = found_and_losses(path, monkeypatch, "_POWER", 0)
    assert (losses[doubted.within(extent)] == 0).all()
    assert losses.max() > 0.02
    assert doubted.score.min() >= 0.5

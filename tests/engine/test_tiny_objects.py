"""The closer look at an image of unknown pixel size."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import shapely

import orient_detect
from orient_detect.imagery import ArrayImagery
from orient_detect.model_file import open_model
from orient_detect.runners import open_runner
from orient_detect.search import Search
from orient_detect.tile_search import TileSearch
from orient_detect.tiny_objects import has_tiny_objects
from support.shapes import best_matches, polygons, share_found

pytestmark = pytest.mark.filterwarnings("ignore:.*(crs|georef|geotransform)")

SCALE = 0.5


@pytest.fixture(scope="module")
def in_tiles():
    model = open_model("vodet")
    return TileSearch(open_runner(model, "cpu"), model.card, 0.5)


@pytest.fixture(scope="module")
def coarse(scene):
    whole = scene.pixels.transpose(1, 2, 0)
    return cv2.resize(whole, None, fx=SCALE, fy=SCALE, interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def coarse_path(coarse, tmp_path_factory):
    path = tmp_path_factory.mktemp("coarse") / "coarse.png"
    cv2.imwrite(path, np.tile(coarse[..., ::-1], (2, 2, 1)))
    return path


def test_only_tiny_objects_call_for_it(in_tiles, scene, coarse):
    assert has_tiny_objects(in_tiles, ArrayImagery(coarse))
    assert has_tiny_objects(replace(in_tiles, min_score=0.99), ArrayImagery(coarse))
    assert not has_tiny_objects(in_tiles, ArrayImagery(scene.pixels.transpose(1, 2, 0).copy()))
    assert not has_tiny_objects(in_tiles, ArrayImagery(np.full((700, 900, 3), 60, np.uint8)))


def test_a_model_without_a_pixel_size_never_takes_it(in_tiles, coarse):
    unscaled = replace(in_tiles, card=replace(in_tiles.card, gsd_m=None))
    assert not has_tiny_objects(unscaled, ArrayImagery(coarse))


def test_tiny_cars_get_closer_boxes_and_boats_stay(in_tiles, scene, coarse, coarse_path):
    cars, boats = (
        polygons(scene.boxes[name] * (*[SCALE] * 4, 1)) for name in ("small-vehicle", "ship")
    )
    plain = polygons(Search(in_tiles).everything(ArrayImagery(coarse)).boxes)
    found = orient_detect.detect(coarse_path, bbox=(0, 0, *coarse.shape[1::-1])).geometry
    assert best_matches(cars, found)[0].mean() > best_matches(cars, plain)[0].mean() + 0.02
    assert share_found(boats, found) >= 0.9
    assert len(found) <= 1.1 * (len(cars) + len(boats))


def test_neither_tiles_nor_area_change_the_boxes(coarse_path):
    whole = orient_detect.detect(coarse_path, conf=0.2).geometry
    tiled = orient_detect.detect(coarse_path, conf=0.2, tile=128).geometry
    assert share_found(whole, tiled, 0.9) >= 0.97

    boats_alone = (30, 120, 350, 260)
    part = orient_detect.detect(coarse_path, conf=0.2, bbox=boats_alone).geometry
    assert share_found(whole[whole.centroid.within(shapely.box(*boats_alone))], part, 0.95) >= 0.97

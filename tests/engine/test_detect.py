"""The Python interface and the starter models, on the drawn scene."""

import subprocess
import sys

import numpy as np
import pytest
import rasterio
import shapely

import orient_detect
from devtools.drawn_scene import TRANSFORM
from orient_detect.model_file import open_model, starter_models
from support.shapes import best_matches, on_map, polygons, share_found, write_raster

FIELDS = ["class", "score", "length_m", "width_m", "bearing", "status", "model", "source"]


@pytest.mark.parametrize("model", ["vodet", "mgar"])
def test_a_starter_finds_the_drawn_objects_in_place(scene, scene_path, model):
    found = orient_detect.detect(scene_path, model=model)
    assert list(found.columns) == [*FIELDS, "geometry"]
    assert found.crs == "EPSG:32631"
    assert set(zip(found.status, found.model, found.source, strict=True)) == {
        ("detected", model, "marina.tif")
    }
    for name, boxes in scene.boxes.items():
        of_class = found[found["class"] == name].geometry
        assert share_found(on_map(polygons(boxes)), of_class) >= 0.85
        assert len(of_class) <= 1.15 * len(boxes)


def test_lengths_and_bearings_are_those_drawn(scene, found):
    boats = scene.boxes["ship"]
    matched = found.iloc[best_matches(on_map(polygons(boats)), found.geometry)[1]]
    assert np.median(matched.length_m / (boats[:, 2] * 0.25)) == pytest.approx(1, abs=0.1)
    assert np.median(matched.width_m / (boats[:, 3] * 0.25)) == pytest.approx(1, abs=0.2)
    turns = (matched.bearing - (np.degrees(boats[:, 4]) + 90) + 90) % 180 - 90
    assert np.median(np.abs(turns)) < 4
    assert found.bearing.dropna().between(0, 180, inclusive="left").all()


@pytest.mark.parametrize("tile", [128, 300])
def test_the_tile_size_changes_no_count(scene_path, found, tile):
    tiled = orient_detect.detect(scene_path, tile=tile)
    assert abs(len(tiled) - len(found)) <= 1
    assert share_found(found.geometry, tiled.geometry, 0.9) >= 0.97


@pytest.mark.parametrize("tile", [256, 1536])
def test_a_ship_longer_than_the_halo_is_one_whole_box(scene, scene_path, tile):
    """At a tenth of its pixel size, a boat of the scene is as long as a ferry."""
    boat = scene.boxes["ship"][-2:-1]
    x, y = TRANSFORM @ tuple(boat[0, :2])
    found = orient_detect.detect(
        scene_path, gsd=0.025, tile=tile, bbox=(x - 9, y - 9, x + 9, y + 9)
    )
    ships = found[found["class"] == "ship"]
    assert len(ships) == 1
    assert share_found(on_map(polygons(boat)), ships.geometry, 0.6) == 1


def test_neighbouring_areas_share_no_box_and_lose_none(scene_path, found):
    halves = [
        orient_detect.detect(scene_path, bbox=(left, 4_699_000, right, 4_701_000))
        for left, right in ((499_000, 500_101.3), (500_101.3, 501_000))
    ]
    assert (shapely.get_x(shapely.centroid(halves[0].geometry)) <= 500_101.3).all()
    assert sum(map(len, halves)) == pytest.approx(len(found), abs=1)


def test_confidence_and_classes_only_filter(scene_path, found):
    sure_boats = orient_detect.detect(scene_path, conf=0.7, classes=" Ship")
    expected = found[(found["class"] == "ship") & (found.score >= 0.7)]
    assert len(expected)
    assert sorted(sure_boats.score) == sorted(expected.score)


def test_several_scales_give_one_box_an_object(scene_path, found):
    merged = orient_detect.detect(scene_path, scales=(0.5, 1, 1.5), tile=256)
    assert share_found(found.geometry, merged.geometry) >= 0.95
    assert len(merged) <= 1.15 * len(found)


def test_a_thorough_search_finds_the_same_objects_in_any_tiling(scene_path, found):
    whole, tiled = (orient_detect.detect(scene_path, thorough=True, tile=t) for t in (None, 256))
    assert share_found(found.geometry, whole.geometry) >= 0.95
    assert len(whole) <= 1.1 * len(found)
    assert set(whole.score) != set(found.score)
    assert np.mean(best_matches(whole.geometry, tiled.geometry)[0] > 0.8) >= 0.97


def test_progress_rises_to_one(scene_path):
    shares = []
    orient_detect.detect([scene_path, scene_path], tile=256, progress=shares.append)
    assert len(shares) > 10
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize("side", [1, 5, 40])
def test_a_raster_smaller_than_a_cell_works(scene, tmp_path, side):
    path = write_raster(tmp_path / "speck.tif", scene.pixels[:, -side:, :side])
    assert list(orient_detect.detect(path).columns) == [*FIELDS, "geometry"]


def test_detection_on_a_cpu_imports_no_torch(scene_path):
    script = (
        "import orient_detect as o, sys; o.detect(sys.argv[1], device='cpu'); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, scene_path], text=True).split()
    assert "onnxruntime" in modules
    assert "torch" not in modules


@pytest.mark.parametrize("name", ["vodet", "mgar"])
def test_a_starter_is_small_states_its_terms_and_names_no_path(name):
    content, card = starter_models()[name].read_bytes(), open_model(name).card
    assert len(content) <= 11e6
    assert b"site-packages" not in content
    assert "Non-commercial" in card.terms
    assert (card.name, card.gsd_m, card.coarsest_gsd_m) == (name, 0.25, 1)


def test_the_boats_of_a_real_marina_are_found(real_data):
    found = orient_detect.detect(real_data / "rasters" / "marseille.tif", classes=["ship"])
    assert len(found) >= 300
    assert 6 < found.length_m.median() < 14


def test_an_open_dataset_is_searched_and_stays_open(scene_path, found):
    with rasterio.MemoryFile(scene_path.read_bytes()) as memory, memory.open() as dataset:
        assert orient_detect.detect(dataset).geometry.equals(found.geometry)
        assert dataset.read(1).any()
    with pytest.raises(orient_detect.OrientDetectError, match="closed"):
        orient_detect.detect(dataset)

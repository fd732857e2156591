"""Formats, filters and zones."""

import csv
import json
from collections import Counter

import geopandas
import numpy as np
import pyogrio
import pytest
import shapely

import orient_detect
from devtools.drawn_scene import CRS
from orient_detect.errors import OutputError
from orient_detect.writers import vector
from orient_detect_training.datasets import read_dataset
from support.datasets import write_image
from support.shapes import on_map, share_found, write_raster

ODD_NAMES = ["=1+1", "bateau à voile", "<b>&amp;", "-2", "@x", 'a,"b"\nc']


@pytest.fixture
def odd(found):
    return found[: len(ODD_NAMES)].assign(**{"class": ODD_NAMES})


@pytest.mark.parametrize("suffix", [".geojson", ".kml"])
def test_geojson_and_kml_are_in_longitude_and_latitude(cli, scene_path, found, tmp_path, suffix):
    cli("detect", scene_path, "-o", tmp_path / f"a{suffix}")
    written = geopandas.read_file(tmp_path / f"a{suffix}")
    assert written.total_bounds == pytest.approx([3, 42.45, 3, 42.45], abs=0.01)
    assert share_found(found.geometry, written.to_crs(CRS).geometry, 0.99) == 1


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson", ".kml"])
def test_text_stays_text_in_a_layer_written_in_parts(odd, tmp_path, suffix):
    vector.write_vector([odd[:1], odd[1:]], tmp_path / f"a{suffix}")
    written = geopandas.read_file(tmp_path / f"a{suffix}")
    assert written["Name" if suffix == ".kml" else "class"].tolist()[:5] == ODD_NAMES[:5]


def test_a_spreadsheet_runs_nothing_in_a_csv(odd, tmp_path):
    vector.write_vector([odd[:1], odd[1:]], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["class"] for row in rows] == ["'=1+1", *ODD_NAMES[1:3], "'-2", "'@x", ODD_NAMES[5]]
    assert (float(rows[0]["longitude"]), float(rows[0]["latitude"])) == pytest.approx(
        (3, 42.45), abs=0.01
    )
    assert shapely.from_wkt(rows[0]["wkt"]).geom_type == "Polygon"


def test_pixels_are_never_passed_off_as_degrees(odd, tmp_path):
    with pytest.raises(OutputError, match="not placed on the earth"):
        vector.write_vector([odd.set_crs(None, allow_override=True)], tmp_path / "a.geojson")
    assert not any(tmp_path.iterdir())


def test_yolo_output_can_be_trained_on(cli, scene, scene_path, found, tmp_path):
    cli("detect", scene_path, "-o", tmp_path / "set", "--format", "yolo")
    write_image(tmp_path / "set" / "images" / "marina.png", scene.pixels)
    dataset = read_dataset(tmp_path / "set", for_training=True)
    (image,) = dataset.images
    assert [dataset.classes[label] for label in image.labels] == found["class"].tolist()
    assert share_found(found.geometry, on_map(shapely.polygons(image.outlines)), 0.99) > 0.97


def test_a_geopackage_records_its_run(cli, scene_path, tmp_path):
    cli(
        "detect", scene_path, "-o", tmp_path / "a.gpkg", "--conf", 0.6, "--bbox", 0, 0, 500_100, 5e6
    )
    (run,) = json.loads(
        pyogrio.read_info(tmp_path / "a.gpkg")["layer_metadata"]["orient_detect_runs"]
    )
    assert (run["model"], run["source"], run["settings"]["conf"]) == ("vodet", "marina.tif", 0.6)
    assert shapely.from_wkt(run["area"]).bounds == (500_000, 4_699_848, 500_100, 4_700_000)


def test_lengths_filter(refusal, scene, scene_path, found, tmp_path):
    middling = orient_detect.detect(scene_path, min_length=6, max_length=10)
    assert 0 < len(middling) == found.length_m.between(6, 10).sum()
    photo = write_raster(tmp_path / "a.tif", scene.pixels, crs=None)
    assert "lengths are unknown" in refusal(
        "detect", photo, "-o", tmp_path / "a.gpkg", "--min-length", 3
    )


@pytest.fixture
def zones():
    """The car park, and the water with as much again that was never searched."""
    shapes = shapely.box(
        500_000, [4_699_955, 4_699_848], [500_200, 500_400], [4_700_000, 4_699_955]
    )
    table = {"name": ["car park", "=water", "no shape"], "geometry": [*shapes, None]}
    return geopandas.GeoDataFrame(table, crs=CRS).to_crs("EPSG:4326")


def test_zones_get_counts_and_densities(cli, scene_path, found, zones, tmp_path):
    zones.to_file(tmp_path / "zones.geojson")
    cli("detect", scene_path, "-o", tmp_path / "boxes.gpkg", "--conf", 0.2)
    cli(
        "count",
        tmp_path / "boxes.gpkg",
        "--zones",
        tmp_path / "zones.geojson",
        "-o",
        tmp_path / "a.gpkg",
    )
    counts, is_on_land = geopandas.read_file(tmp_path / "a.gpkg"), found.centroid.y > 4_699_955
    land, water = (Counter(found["class"][rows]) for rows in (is_on_land, ~is_on_land))
    assert min(land["small-vehicle"], water["ship"]) > 50
    assert counts.name.tolist() == zones.name.tolist()
    assert counts.n_ship.tolist() == [0, water["ship"], 0]
    assert counts["n_small-vehicle"][0] == land["small-vehicle"]
    assert counts.n_total.sum() == len(found)
    assert counts.area_ha.tolist() == pytest.approx([0.9, 4.28, 0], rel=0.002)
    assert counts.searched_pct[:2].tolist() == [100, 50]
    assert counts.per_ha_ship[1] == pytest.approx(water["ship"] / 2.14, rel=0.002)
    assert orient_detect.count(found, zones).n_total.tolist() == counts.n_total.tolist()


def test_reviews_decide_what_counts_in_a_zone(found, zones):
    boats = found[found["class"] == "ship"][:4]
    reviewed = boats.assign(
        status=["accepted", "drawn", "rejected", "detected"], score=[0.2, np.nan, 0.9, 0.4]
    )
    assert orient_detect.count(reviewed, zones).n_ship[1] == 2


def test_zones_must_be_polygons(refusal, found, tmp_path):
    found.to_file(tmp_path / "boxes.gpkg")
    found.centroid.to_file(tmp_path / "points.gpkg")
    options = ["--zones", tmp_path / "points.gpkg", "-o", tmp_path / "a.csv"]
    assert "other things than polygons" in refusal("count", tmp_path / "boxes.gpkg", *options)


@pytest.mark.slow
def test_a_shapefile_is_refused_before_it_passes_2_gb(found, tmp_path):
    wide = found.assign(**{f"note{number}": "x" * 250 for number in range(90)})
    part = wide.iloc[np.arange(10_000) % len(wide)]
    with pytest.raises(OutputError, match="2 GB"):
        vector.write_vector([part] * 10, tmp_path / "a.shp")
    assert not any(tmp_path.iterdir())

import json
import resource
import subprocess
import sys

import geopandas
import numpy as np
import onnx
import pytest
import shapely
from affine import Affine

from orient_detect.model_file import CARD_KEY, model_path
from support.shapes import polygons, share_found, write_raster


@pytest.mark.parametrize("suffix", [".gpkg", ".shp"])
def test_a_written_file_holds_what_the_api_returns(cli, scene_path, found, tmp_path, suffix):
    output = tmp_path / f"bateaux été{suffix}"
    assert f"Wrote {len(found)} boxes" in cli("detect", scene_path, "-o", output)
    written = geopandas.read_file(output)
    assert written.crs == found.crs
    assert written.drop(columns="geometry").to_dict() == found.drop(columns="geometry").to_dict()
    assert share_found(found.geometry, written.geometry, 0.999) == 1
    parts = {".gpkg": {".gpkg"}, ".shp": {".shp", ".shx", ".dbf", ".prj", ".cpg"}}[suffix]
    assert {path.suffix for path in tmp_path.iterdir()} == parts


def test_dota_files_are_in_the_image_s_own_pixels(cli, scene, tmp_path):
    twice = scene.pixels.repeat(2, axis=1).repeat(2, axis=2)
    write_raster(tmp_path / "my port.tif", twice, transform=Affine(0.125, 0, 5e5, 0, -0.125, 0))
    cli("detect", tmp_path, "-o", tmp_path / "out", "--format", "dota")
    rows = [line.split() for line in (tmp_path / "out/Task1_ship.txt").read_text().splitlines()]
    assert {row[0] for row in rows} == {"my_port"}
    outlines = shapely.polygons(np.array([row[2:] for row in rows], float).reshape(-1, 4, 2) / 2)
    assert share_found(polygons(scene.boxes["ship"]), outlines) >= 0.9
    assert len(list((tmp_path / "out").iterdir())) == 15


def test_finding_nothing_writes_an_empty_polygon_layer(cli, scene, tmp_path):
    water = write_raster(tmp_path / "water.tif", scene.pixels[:, -64:, :64])
    cli("detect", water, "-o", tmp_path / "out.gpkg")
    assert geopandas.list_layers(tmp_path / "out.gpkg").geometry_type.tolist() == ["Polygon"]
    assert geopandas.read_file(tmp_path / "out.gpkg").empty


def test_an_output_is_replaced_only_on_request(cli, refusal, scene_path, tmp_path):
    output, index = tmp_path / "out.shp", tmp_path / "out.qix"
    output.write_text("old")
    index.write_text("an index of the old file")
    assert "--overwrite" in refusal("detect", scene_path, "-o", output)
    output.chmod(0o444)
    assert "read-only" in refusal("detect", scene_path, "-o", output, "--overwrite")
    assert output.read_text() == "old"
    output.chmod(0o644)
    cli("detect", scene_path, "-o", output, "--overwrite")
    assert len(geopandas.read_file(output)) > 100
    assert not index.exists()


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp"])
def test_a_full_disk_leaves_the_old_file_whole(scene_path, tmp_path, name):
    (tmp_path / name).write_text("old")
    result = subprocess.run(
        [sys.executable, "-m", "orient_detect", "detect", scene_path, "-o", name, "--overwrite"],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (12_000, 12_000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--classes", "ship,boat"], "no class 'boat'"),
        (["--conf", "50"], "confidence of 50"),
        (["--conf", "nan"], "confidence of nan"),
        (["--gsd", "0"], "pixel size of 0"),
        (["--tile", "16"], "tile of 16"),
        (["--bands", "4,3,2"], "has 3 band"),
        (["--bands", "red"], "list of numbers"),
        (["--scales", "2"], "must include 1"),
        (["--bbox", "0", "0", "1", "1"], "outside marina.tif"),
        (["--bbox", "1", "1", "0", "0"], "XMIN YMIN"),
        (["--model", "yolo"], "no model yolo"),
        (["--device", "tpu"], "no device 'tpu'"),
        (["-o", "out.dxf"], "format of out.dxf"),
        (["-o", "nowhere/out.gpkg"], "nowhere does not exist"),
    ],
)
def test_a_wrong_option_is_named(refusal, scene_path, tmp_path, options, cause):
    assert cause in refusal("detect", scene_path, "-o", tmp_path / "out.gpkg", *options)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("damage", ["missing", "text", "cut off"])
def test_a_bad_raster_is_named(refusal, scene_path, tmp_path, damage):
    bad = tmp_path / "bad.tif"
    if damage != "missing":
        bad.write_bytes(b"hello" if damage == "text" else scene_path.read_bytes()[:500_000])
    assert "bad.tif" in refusal("detect", scene_path, bad, "-o", tmp_path / "out.gpkg")
    assert {path.name for path in tmp_path.iterdir()} <= {"bad.tif"}


def test_a_raster_with_pixels_of_no_size_is_not_passed_over(refusal, scene, scene_path, tmp_path):
    flat = write_raster(
        tmp_path / "flat.tif", scene.pixels, transform=Affine(0, 0, 5e5, 0, 0, 48e5)
    )
    message = refusal("detect", scene_path, flat, "-o", tmp_path / "out.gpkg")
    assert "flat.tif gives its pixels a size of 0" in message


@pytest.mark.parametrize("cause", ["damaged", "another kind", "newer"])
def test_a_bad_model_is_named(refusal, tmp_path, cause):
    model = onnx.load(model_path("vodet"))
    cards = {"newer": {CARD_KEY: '{"format_version": 99}'}}
    onnx.helper.set_model_props(model, cards.get(cause, {}))
    (tmp_path / "m.onnx").write_bytes(
        model.SerializeToString()[: 99_999 if cause == "damaged" else None]
    )
    assert cause in refusal("info", tmp_path / "m.onnx")


def test_info_prints_the_card(cli):
    card = json.loads(cli("info"))
    assert card["architecture"] == "vodet-light"
    assert "storage-tank" in card["round_classes"]

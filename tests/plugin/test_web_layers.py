"""Layers whose pixels QGIS hands to the engine."""

from pathlib import Path
from urllib.request import urlopen

import pytest
from osgeo import gdal
from qgis.core import QgsProject, QgsRectangle

from support.web_layers import open_web


@pytest.mark.parametrize(
    ("kind", "mood"), [("xyz", "slow"), ("xyz with a login", "ok"), ("wms", "ok"), ("wmts", "ok")]
)
def test_a_web_layer_is_searched_and_its_key_is_not_stored(
    user, server, tmp_path, capsys, kind, mood
):
    open_web(user, server, kind, mood)
    counts, layer = user.detect(), user.results.layer
    assert 55 <= counts["ship"] <= 70
    assert "not searched" not in user.message()
    assert QgsRectangle(*server.bounds).buffered(10).contains(layer.extent())
    lengths = sorted(box["length_m"] for box in layer.getFeatures("class = 'ship'"))
    assert lengths[len(lengths) // 2] == pytest.approx(10.9, rel=0.1)  # as drawn
    user.export(tmp_path / "detections" / "export.gpkg")
    for path in (tmp_path / "detections").iterdir():
        assert b"s3cret" not in path.read_bytes() + path.name.encode()
    assert "s3cret" not in layer.name() + capsys.readouterr().out


@pytest.mark.parametrize("mood", ["failing", "blank"])
def test_gaps_are_reported_and_a_later_run_fills_them(user, server, mood):
    open_web(user, server, "xyz", mood)
    assert 20 < user.detect()["ship"] < 55
    assert "of the area was not searched" in user.message()
    assert user.results.layer.name().endswith("(unfinished)")
    urlopen(f"http://{server.host}/heal").close()
    if mood == "failing":  # QGIS keeps a blank tile in its cache, like any other
        assert 55 <= user.detect()["ship"] <= 70
        assert user.message() == ""
        assert not user.results.layer.name().endswith("(unfinished)")


def test_too_many_tiles_are_refused_before_any_is_loaded(user, server):
    open_web(user, server, "xyz", "slow")
    user.window.canvas.setExtent(QgsRectangle(*server.bounds).scaled(200))
    user.wait_until(lambda: "the limit is 5,000" in user.dock.detect.plan.text())
    user.detect()
    assert "web tiles and the limit is 5,000" in user.message()
    assert user.results.layer is None


def test_a_run_can_be_cancelled_while_tiles_load(user, server):
    open_web(user, server, "xyz", "slow")
    user.window.canvas.setExtent(QgsRectangle(*server.bounds).scaled(8))
    user.start()
    user.wait_until(lambda: user.results.layer is not None)
    engine = user.dock.engine.process_id
    user.click(user.dock.detect.cancel_button)
    user.finish()
    assert "Cancelled" in user.message()
    assert user.dock.engine.process_id == engine


def test_a_raster_that_only_qgis_can_open_is_handed_over(user, scene_path):
    user.open(scene_path)
    expected = user.detect()
    gdal.Translate("/vsimem/marina.tif", str(scene_path))  # in this process's memory alone
    user.open(Path("/vsimem/marina.tif"))
    assert user.detect() == expected
    assert len(QgsProject.instance().mapLayers()) == 4

from collections import Counter

import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProject,
    QgsRasterRange,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest

from orient_detect_plugin.core.run_records import records_of
from orient_detect_plugin.core.style import colour_of

gdal.UseExceptions()

FIELDS = ["class", "score", "length_m", "width_m", "bearing", "status", "model", "source"]


def shown(layer):
    return Counter(feature["class"] for feature in layer.getFeatures())


def centres(layer):
    return [feature.geometry().centroid().asPoint() for feature in layer.getFeatures()]


def test_one_click_gives_a_saved_layer_coloured_by_class(user, scene_path, tmp_path):
    assert not user.dock.detect.button.isEnabled()
    raster = user.open(scene_path)
    counts, layer = user.detect(), user.results.layer
    assert min(counts["ship"], counts["small-vehicle"]) >= 50
    assert counts == shown(layer)
    assert layer.source().startswith(str(tmp_path / "detections"))
    assert layer.fields().names() == ["fid", *FIELDS]
    assert layer.crs() == raster.crs()
    assert all(map(raster.extent().contains, centres(layer)))
    assert colour_of(layer, "ship") != colour_of(layer, "small-vehicle")
    assert QgsProject.instance().layerTreeRoot().children()[0].layer() is layer
    assert "Non-commercial" in user.dock.detect.models.terms.text()
    assert user.message() == ""


def test_the_dock_says_what_it_will_do_and_can_be_overridden(user, scene_path):
    panel = user.dock.detect
    user.wait_until(lambda: "Add an aerial image" in panel.plan.text())
    user.open(scene_path)
    user.wait_until(
        lambda: panel.plan.text().startswith("0.25 m pixels · bands 1,2,3 · 3.04 ha · ")
    )
    panel.options.thorough.setChecked(True)
    panel.options.gsd.setValue(0.4)
    QTest.keyClicks(panel.options.bands, "3, 2, 1")
    user.wait_until(lambda: panel.plan.text().startswith("0.4 m pixels · bands 3,2,1"))
    user.detect()
    settings = records_of(user.results.layer)[0]["settings"]
    assert (settings["gsd"], settings["bands"], settings["thorough"]) == (0.4, [3, 2, 1], True)


def test_every_format_holds_what_is_shown(user, scene_path, tmp_path):
    user.open(scene_path)
    counts = user.detect()
    for suffix in ("gpkg", "geojson", "kml", "csv"):
        user.export(tmp_path / f"out.{suffix}")
        assert QgsVectorLayer(str(tmp_path / f"out.{suffix}")).featureCount() == counts.total()
    for kind, name, total in (
        ("dota", "Task1_ship.txt", counts["ship"]),
        ("yolo", "labels/marina.txt", counts.total()),
    ):
        user.export(tmp_path / kind, kind)
        assert len((tmp_path / kind / name).read_text().splitlines()) == total


def test_mgar_can_be_chosen(user, scene_path):
    user.open(scene_path)
    combo = user.dock.detect.models.combo
    user.wait_until(lambda: combo.count() == 2)
    QTest.keyClick(combo, Qt.Key.Key_Down)
    assert user.detect()["ship"] >= 50
    assert {feature["model"] for feature in user.results.layer.getFeatures()} == {"mgar"}


def test_the_slider_filters_the_map_the_counts_and_the_export(user, scene_path, tmp_path):
    raster = user.open(scene_path)
    at_default, layer = user.detect().total(), user.results.layer
    user.results.slider.setValue(20)
    scores = sorted(feature["score"] for feature in layer.getFeatures())
    assert user.counts().total() == len(scores) >= at_default == sum(s >= 0.5 for s in scores)
    percent = int(100 * scores[len(scores) // 2])
    user.results.slider.setValue(percent)
    assert user.counts().total() == sum(score >= percent / 100 for score in scores) < len(scores)

    user.export(tmp_path / "bateaux été.shp")
    exported = QgsVectorLayer(str(tmp_path / "bateaux été.shp"))
    assert shown(exported) == user.counts()
    assert exported.fields().names() == FIELDS
    assert exported.crs() == raster.crs()
    assert sorted(p.asWkt()[:14] for p in centres(exported)) == sorted(
        p.asWkt()[:14] for p in centres(layer)
    )
    assert (tmp_path / "bateaux été.cpg").read_text() == "UTF-8"
    assert not list(tmp_path.glob(".partial*"))
    assert len(records_of(layer)) == 1


def test_the_slider_keeps_the_user_s_own_filter(user, scene_path):
    user.open(scene_path)
    user.detect()
    user.results.layer.setSubsetString("class = 'ship' OR class = 'plane'")
    for percent in (40, 60):
        user.results.slider.setValue(percent)
    assert set(user.counts()) == {"ship"}
    assert user.results.layer.subsetString().count("score") == 1


def test_a_box_drawn_with_qgis_s_tools_counts_and_is_exported(user, scene_path, tmp_path):
    user.open(scene_path)
    user.detect()
    layer = user.results.layer
    layer.startEditing()
    assert not user.results.slider.isEnabled()
    outline = QgsGeometry.fromRect(QgsRectangle(500_010, 4_699_900, 500_015, 4_699_902))
    layer.addFeature(QgsVectorLayerUtils.createFeature(layer, outline, {1: "kayak é"}))
    assert user.counts()["kayak é"] == 1
    assert layer.commitChanges()
    user.results.slider.setValue(100)
    user.export(tmp_path / "out.shp")
    assert shown(QgsVectorLayer(str(tmp_path / "out.shp"))) == user.counts() == {"kayak é": 1}
    (kayak,) = QgsVectorLayer(str(tmp_path / "out.shp")).getFeatures()
    assert [kayak[name] for name in ("length_m", "width_m", "bearing", "status")] == [
        5,
        2,
        90,
        "drawn",
    ]


def test_a_reopened_project_has_its_boxes_and_threshold(user, scene_path):
    user.open(scene_path)
    user.detect()
    user.results.slider.setValue(65)
    before, name, project = user.counts(), user.results.layer.name(), QgsProject.instance()
    path = project.fileName()
    assert project.write()
    project.clear()
    assert user.results.layer is None
    assert project.read(path)
    user.window.currentLayerChanged.emit(project.mapLayersByName(name)[0])
    assert user.counts() == before
    assert user.results.slider.value() == 65


@pytest.mark.parametrize("crs", ["EPSG:32631", "EPSG:4326", "EPSG:3857"])
def test_what_is_visible_is_searched_in_a_rotated_view(user, scene_path, crs):
    raster, canvas = user.open(scene_path), user.window.canvas
    user.detect()
    everything = user.results.layer
    user.dock.detect.options.new_layer.setChecked(True)
    canvas.setDestinationCrs(QgsCoordinateReferenceSystem(crs))
    canvas.setExtent(
        canvas.mapSettings().layerExtentToOutputExtent(raster, raster.extent().scaled(0.5))
    )
    canvas.setRotation(35)
    view = canvas.mapSettings()
    visible = QgsGeometry.fromQPolygonF(view.visiblePolygon()).convexHull()
    expected = sum(
        visible.contains(view.layerToMapCoordinates(raster, p)) for p in centres(everything)
    )
    assert 10 < expected < everything.featureCount() - 10
    assert user.detect().total() == pytest.approx(expected, abs=1)


def test_boxes_lie_on_an_image_with_no_georeferencing(user, scene_path, tmp_path):
    gdal.Translate(str(tmp_path / "photo.png"), str(scene_path))
    (tmp_path / "photo.png.aux.xml").unlink()
    raster = user.open(tmp_path / "photo.png")
    assert user.detect()["ship"] >= 50
    assert all(map(raster.extent().contains, centres(user.results.layer)))
    assert not any(feature["length_m"] for feature in user.results.layer.getFeatures())


def test_tiny_objects_on_such_an_image_get_a_closer_look(user, scene_path, tmp_path):
    halved = {"widthPct": 50, "heightPct": 50, "resampleAlg": "average"}
    gdal.Translate(str(tmp_path / "photo.png"), str(scene_path), **halved)
    (tmp_path / "photo.png.aux.xml").unlink()
    user.open(tmp_path / "photo.png")
    user.wait_until(lambda: "a closer look at tiny objects" in user.dock.detect.plan.text())
    assert user.detect()["small-vehicle"] >= 50


def test_the_layer_s_crs_and_nodata_win_over_the_file_s(user, scene_path, tmp_path):
    gdal.Translate(str(tmp_path / "wrong.tif"), str(scene_path), outputSRS="EPSG:2263")  # feet
    raster = user.open(tmp_path / "wrong.tif")
    raster.setCrs(QgsCoordinateReferenceSystem("EPSG:32631"))
    user.zoom_to(raster)
    assert user.detect()["ship"] >= 50
    raster.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0, 255)])
    assert user.detect().total() == 0
    assert "only nodata" in user.message()

"""Runs extend one layer, with no duplicate and no edit lost."""

from collections import Counter

import pytest
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProject,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest

from orient_detect_plugin.core.detection_layer import path_of
from orient_detect_plugin.core.run_records import records_of
from orient_detect_plugin.ui.area_picker import Area


def count_inside(layer, shape):
    return sum(shape.contains(box.geometry().centroid()) for box in layer.getFeatures())


def choose_area(user, area):
    user.dock.detect.area.setCurrentIndex(area)
    user.dock.detect.area.activated.emit(area)


def test_overlapping_views_add_up_to_the_whole(user, scene_path):
    user.open(scene_path)
    for left, right in ((499_900, 500_120), (500_070, 500_290), (499_900, 500_120)):
        user.window.canvas.setExtent(QgsRectangle(left, 4_699_840, right, 4_700_010))
        in_parts = user.detect()
    assert len(QgsProject.instance().mapLayers()) == 2
    records = records_of(QgsVectorLayer(str(path_of(user.results.layer))))
    assert [(r["model"], r["source"], r["is_finished"]) for r in records] == [
        ("vodet", "marina.tif", True)
    ] * 3
    assert records[0]["settings"]["bands"] == [1, 2, 3]
    assert QgsGeometry.fromWkt(records[0]["area"]).boundingBox().xMaximum() < 500_190

    choose_area(user, Area.LAYER)
    user.dock.detect.options.new_layer.setChecked(True)
    assert user.detect() == in_parts
    assert len(QgsProject.instance().mapLayers()) == 3


def test_no_edit_is_lost_to_a_second_run(user, scene_path):
    user.open(scene_path)
    boats, layer = user.detect()["ship"], user.results.layer
    moved, renamed, deleted, redrawn = list(layer.getFeatures("class = 'ship'"))[:4]
    outline = moved.geometry()
    outline.translate(0.3, 0.2)
    layer.startEditing()
    layer.changeGeometry(moved.id(), outline)
    layer.changeAttributeValue(renamed.id(), layer.fields().indexOf("class"), "ferry")
    layer.deleteFeatures([deleted.id(), redrawn.id()])
    layer.addFeature(QgsVectorLayerUtils.createFeature(layer, redrawn.geometry(), {1: "yacht"}))
    copy, elsewhere = QgsFeature(renamed), renamed.geometry()
    elsewhere.translate(0, 60)
    copy.setGeometry(elsewhere)
    copy["fid"] = None
    layer.addFeature(copy)
    before = len(user.stored()) + 2
    counts = user.detect()
    assert layer.isEditable()
    assert (counts["ship"], counts["ferry"], counts["yacht"]) == (boats - 2, 1, 1)
    statuses = Counter(box["status"] for box in user.stored())
    assert statuses == {"detected": before - 6, "accepted": 2, "rejected": 2, "drawn": 2}
    assert {box.id() for box in user.stored() if box["status"] == "rejected"} == {
        deleted.id(),
        redrawn.id(),
    }
    assert layer.getFeature(moved.id()).geometry().equals(outline)


def test_a_layer_that_is_opened_afresh_is_extended_too(user, scene_path):
    user.open(scene_path)
    first, path = user.detect(), path_of(user.results.layer)
    QgsProject.instance().removeMapLayer(user.results.layer)
    reopened = QgsProject.instance().addMapLayer(QgsVectorLayer(str(path), "again"))
    assert user.detect() == first
    assert user.results.layer is reopened


def test_a_cancelled_run_resumes_and_a_cancelled_repeat_loses_nothing(user, large_path):
    def cancel_half_way():
        user.start()
        user.wait_until(lambda: user.dock.detect.progress.value() > 50)
        user.click(user.dock.detect.cancel_button)
        return user.finish()

    user.open(large_path)
    half, whole = cancel_half_way(), user.detect()
    assert 0 < half["ship"] < whole["ship"]
    assert user.results.layer.name() == "large detections"
    assert cancel_half_way() == whole
    user.dock.detect.options.new_layer.setChecked(True)
    assert user.detect() == whole


def test_a_drawn_rectangle_is_searched(user, scene_path):
    user.open(scene_path)
    user.detect()
    everything, canvas = user.results.layer, user.window.canvas
    user.dock.detect.options.new_layer.setChecked(True)
    choose_area(user, Area.RECTANGLE)
    user.wait_until(lambda: "Drag a rectangle" in user.dock.detect.plan.text())
    corners = QPoint(100, 100), QPoint(400, 450)
    user.drag(*corners)
    drawn = QgsRectangle(*(canvas.getCoordinateTransform().toMapCoordinates(p) for p in corners))
    assert (
        10
        < user.detect().total()
        == pytest.approx(count_inside(everything, QgsGeometry.fromRect(drawn)), abs=1)
    )
    assert canvas.mapTool() is None


def test_selected_polygons_are_searched_and_zones_are_counted(user, scene_path):
    user.open(scene_path)
    counts, everything = user.detect(), user.results.layer
    zones = QgsProject.instance().addMapLayer(
        QgsVectorLayer("Polygon?crs=EPSG:32631", "R&D", "memory")
    )
    halves = [
        QgsGeometry.fromRect(QgsRectangle(x, 4_699_800, x + 100, 4.7e6)) for x in (5e5, 500_100)
    ]
    for half in halves:
        zone = QgsFeature()
        zone.setGeometry(half)
        zones.dataProvider().addFeature(zone)
    menu = user.results.answers.zones_menu
    menu.aboutToShow.emit()
    (action,) = menu.actions()
    action.trigger()
    user.wait_until(lambda: not user.results.answers.job)
    rows = list(user.window.tables[0].getFeatures())
    assert [row["n_total"] for row in rows] == [count_inside(everything, half) for half in halves]
    assert sum(row["n_ship"] for row in rows) == counts["ship"]
    assert rows[0]["searched_pct"] == 76

    choose_area(user, Area.SELECTION)
    user.detect()
    assert "No polygons are selected" in user.message()
    zones.selectByIds([2])
    user.dock.detect.options.new_layer.setChecked(True)
    assert user.detect().total() == rows[1]["n_total"]


def test_classes_and_lengths_filter(user, scene_path):
    user.open(scene_path)
    counts, table = user.detect(), user.results.table
    (row,) = table.findItems("ship", Qt.MatchFlag.MatchExactly)
    table.setCurrentItem(row)
    QTest.keyClick(table, Qt.Key.Key_Space)
    assert user.counts() == counts - Counter(ship=counts["ship"])
    table.findItems("ship", Qt.MatchFlag.MatchExactly)[0].setCheckState(0, Qt.CheckState.Checked)
    user.results.shortest.setValue(7)
    user.results.longest.setValue(10)
    lengths = [box["length_m"] for box in user.results.layer.getFeatures()]
    assert 7 <= min(lengths) < max(lengths) <= 10
    assert user.counts() == {"ship": len(lengths)}

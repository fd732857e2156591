"""The map tool, by mouse and keyboard."""

import cmath
import random

import pytest
from osgeo import gdal
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsDistanceArea,
    QgsPointXY,
    QgsProject,
    QgsSnappingConfig,
)
from qgis.PyQt.QtCore import QPoint, Qt

from orient_detect_plugin.core.ground_box import CORNERS, Frame, GroundBox
from orient_detect_plugin.ui.dock import REVIEW

gdal.UseExceptions()


def begin(user, path, name="Buoy "):
    user.open(path)
    user.go_to(REVIEW)
    user.answer(name)
    user.click(user.review.draw.button)
    return user.results.layer


def on_ground(layer, box):
    """The four sides and two diagonals, in metres on the ellipsoid."""
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(layer.crs(), QgsProject.instance().transformContext())
    ruler.setEllipsoid("WGS84")
    ring = box.geometry().asPolygon()[0]
    ends = [(0, 1), (2, 3), (1, 2), (3, 0), (0, 2), (1, 3)]
    return [ruler.measureLine(ring[a], ring[b]) for a, b in ends]


def corner_pixels(user, box):
    view, layer = user.window.canvas.mapSettings(), user.results.layer
    return [
        user.pixel(view.layerToMapCoordinates(layer, p)) for p in box.geometry().asPolygon()[0][:4]
    ]


@pytest.mark.parametrize("crs", ["EPSG:32631", "EPSG:4326", "EPSG:3857", "EPSG:2263"])
def test_a_box_is_a_rectangle_on_the_ground_in_any_crs(user, scene_path, tmp_path, crs):
    path = tmp_path / "warped.tif"
    gdal.Warp(str(path), str(scene_path), dstSRS=crs)
    layer = begin(user, path)
    user.click_map(QPoint(200, 300), QPoint(330, 220), QPoint(330, 260))
    user.drag(QPoint(300, 420), QPoint(400, 470))
    clicked, dragged = sorted(layer.getFeatures(), key=lambda box: -box.id())
    for box in (clicked, dragged):
        a, b, c, d, first, second = on_ground(layer, box)
        assert (a, c, first) == pytest.approx((b, d, second), abs=0.01)
        assert (box["length_m"], box["width_m"]) == pytest.approx((a, c), abs=0.02)
        assert (box["class"], box["status"]) == ("buoy", "drawn")
    assert dragged["width_m"] == clicked["width_m"]
    assert QPoint(200, 300) in corner_pixels(user, clicked)


def test_handles_move_turn_and_resize_and_undo_takes_it_back(user, scene_path):
    layer = begin(user, scene_path)
    user.click_map(QPoint(200, 300), QPoint(300, 300), QPoint(300, 340))

    def drawn():
        (box,) = layer.getFeatures()
        xs, ys = zip(*((p.x(), p.y()) for p in corner_pixels(user, box)), strict=True)
        return pytest.approx([min(xs), min(ys), max(xs), max(ys), round(box["bearing"])], abs=1)

    assert drawn() == [200, 300, 300, 340, 90]
    user.click_map(QPoint(250, 320))
    user.drag(QPoint(250, 320), QPoint(270, 350))
    assert drawn() == [220, 330, 320, 370, 90]
    user.drag(QPoint(320, 370), QPoint(340, 390))
    assert drawn() == [220, 330, 340, 390, 90]
    user.drag(QPoint(280, 330), QPoint(250, 350))
    assert drawn() == [220, 350, 340, 390, 90]
    knob = user.review.draw.tool.handles._knob.getPoint(0, 0)
    user.drag(user.pixel(knob), QPoint(280, 200))
    assert drawn() == [260, 310, 300, 430, 0]
    layer.undoStack().undo()
    assert drawn() == [220, 350, 340, 390, 90]
    user.press(Qt.Key.Key_Delete)
    assert not list(layer.getFeatures())
    layer.undoStack().undo()
    user.click(user.review.draw.button)
    assert not layer.isEditable()
    assert len(user.stored()) == 1


def test_number_keys_choose_the_class_and_classes_can_be_renamed(user, scene_path):
    user.open(scene_path)
    boats, layer, draw = user.detect()["ship"], user.results.layer, user.review.draw
    user.go_to(REVIEW)
    user.answer("kayak")
    user.click(draw.add_button)
    user.click(draw.button)
    names = draw.classes.names()
    user.drag(user.pixel((500_005, 4_699_900)), user.pixel((500_015, 4_699_905)))
    user.press(Qt.Key.Key_1 + names.index("ship"))
    assert (draw.classes.current(), user.counts()["kayak"]) == ("ship", 1)
    user.click_map(
        user.pixel(next(layer.getFeatures("class = 'ship'")).geometry().centroid().asPoint())
    )
    user.press(
        Qt.Key.Key_1 + names.index("kayak"), Qt.Key.Key_Escape, Qt.Key.Key_1 + names.index("ship")
    )
    user.answer("Owner's, boat")
    user.click(draw.rename_button)
    user.wait_until(lambda: not user.review.reviewer.work.is_busy)
    assert (user.counts()["kayak"], user.counts()["owner's, boat"]) == (2, boats - 1)
    assert {box["status"] for box in user.stored() if "boat" in box["class"]} == {"detected"}
    assert "ship" not in {*draw.classes.names(), *(box["class"] for box in user.stored())}


def test_clicks_snap(user, scene_path):
    layer = begin(user, scene_path)
    snapping = QgsSnappingConfig()
    snapping.setEnabled(True)
    snapping.setMode(Qgis.SnappingMode.AllLayers)
    snapping.setTypeFlag(Qgis.SnappingType.Vertex)
    snapping.setTolerance(10)
    snapping.setUnits(Qgis.MapToolUnit.Pixels)
    canvas = user.window.canvas
    canvas.setLayers([layer])
    canvas.snappingUtils().setMapSettings(canvas.mapSettings())
    canvas.snappingUtils().setConfig(snapping)
    user.click_map(QPoint(200, 300), QPoint(300, 300), QPoint(300, 340))
    assert canvas.snappingUtils().snapToMap(QPoint(304, 297)).isValid()  # waits for its index
    user.click_map(QPoint(304, 297), QPoint(400, 250), QPoint(400, 200))
    assert sum(QPoint(300, 300) in corner_pixels(user, box) for box in layer.getFeatures()) == 2


@pytest.mark.parametrize(
    ("crs", "origin"), [("EPSG:4326", (10, 70)), ("EPSG:3857", (1e6, 8e6)), ("", (50, -50))]
)
def test_any_box_survives_its_trip_through_a_layer(qgis_app, crs, origin):
    frame, dice = Frame(QgsCoordinateReferenceSystem(crs), QgsPointXY(*origin)), random.Random(1)
    for _ in range(200):
        start, end, opposite, pull = (
            complex(dice.uniform(-50, 50), dice.uniform(-50, 50)) for _ in range(4)
        )
        box, corner = GroundBox.from_side(start, end, opposite), dice.choice(CORNERS)
        again, pulled = frame.fitted(frame.shape(box)), box.stretched(corner, pull)
        for place, other in (
            (start, again),
            (end, again),
            (pull, pulled),
            (box.at(-corner), pulled),
        ):
            assert any(cmath.isclose(other.at(each), place, abs_tol=1e-4) for each in CORNERS)

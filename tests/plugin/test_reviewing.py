"""Judging boxes, marking ground and checking a count."""

from collections import Counter

import pytest
from qgis.core import QgsProject, QgsRectangle
from qgis.PyQt.QtCore import Qt

from orient_detect_plugin.core.reviewed_areas import areas_of
from orient_detect_plugin.ui.dock import DETECT, REVIEW

WEST = (499_999, 4_700_001), (500_100, 4_699_847)


@pytest.fixture
def layer(user, scene_path):
    user.open(scene_path)
    user.detect()
    user.go_to(REVIEW)
    return user.results.layer


def statuses(user):
    user.wait_until(lambda: not user.review.reviewer.work.is_busy)
    return {box.id(): box["status"] for box in user.stored() if box["status"] != "detected"}


def mark_west(user):
    user.click(user.review.areas.rectangle_button)
    user.drag(*map(user.pixel, WEST))
    user.wait_until(lambda: not user.review.reviewer.work.is_busy)


def test_stepping_goes_from_the_least_certain_and_saves_each_review(user, layer):
    boxes = sorted(layer.getFeatures(), key=lambda box: (box["score"], box.id()))
    first, second, _skipped, fourth, fifth = (box.id() for box in boxes[:5])
    user.click(user.review.judge.step_button)
    assert layer.selectedFeatureIds() == [first]
    centre = boxes[0].geometry().boundingBox().center()
    assert user.window.canvas.center().distance(centre) < 0.1
    user.press(Qt.Key.Key_A, Qt.Key.Key_R, Qt.Key.Key_Right, Qt.Key.Key_1, Qt.Key.Key_R)
    expected = {first: "accepted", second: "rejected", fourth: "accepted", fifth: "rejected"}
    assert statuses(user) == expected
    assert layer.getFeature(fourth)["class"] == user.review.draw.classes.names()[0]
    user.press(Qt.Key.Key_Backspace)
    assert (fifth in statuses(user), layer.selectedFeatureIds()) == (False, [fifth])
    user.press(Qt.Key.Key_Escape, Qt.Key.Key_A)
    assert len(statuses(user)) == 3


def test_a_whole_selection_is_judged(user, layer):
    counts = user.counts()
    for name, button in (("ship", "accept_button"), ("small-vehicle", "reject_button")):
        layer.selectByExpression(f"class = '{name}'")
        user.review.reviewer.changed.emit()
        user.click(getattr(user.review.judge, button))
        statuses(user)
    assert Counter(statuses(user).values()) == {
        "accepted": counts["ship"],
        "rejected": counts["small-vehicle"],
    }
    assert user.counts()["small-vehicle"] == 0


def test_marking_accepts_what_shows_and_a_new_run_adds_nothing_there(user, layer):
    west = QgsRectangle(*WEST[0], *WEST[1])
    inside = {
        b.id() for b in layer.getFeatures() if west.contains(b.geometry().centroid().asPoint())
    }
    mark_west(user)
    assert statuses(user) == dict.fromkeys(inside, "accepted")
    (area,) = areas_of(layer).getFeatures()
    assert (area["source"], "ship" in area["classes"].split(",")) == ("marina.tif", True)
    assert areas_of(layer).project() is not None

    user.click(user.review.judge.undo_button)
    assert (statuses(user), list(areas_of(layer).getFeatures())) == ({}, [])
    mark_west(user)
    before = len(list(layer.getFeatures()))
    layer.dataProvider().changeAttributeValues(
        {min(inside): {layer.fields().indexOf("status"): "drawn"}}
    )
    layer.dataProvider().deleteFeatures([min(inside)])
    user.go_to(DETECT)
    assert user.detect().total() == before - 1


def test_hidden_boxes_stop_an_area_from_being_marked(user, layer):
    user.results.shortest.setValue(7)
    mark_west(user)
    assert "hides some boxes" in user.message()
    assert not list(areas_of(layer).getFeatures())


def test_all_of_it_survives_closing_the_project(user, layer):
    user.answer("kayak")
    user.click(user.review.draw.add_button)
    mark_west(user)
    user.click(user.review.draw.button)
    user.drag(user.pixel((500_005, 4_699_900)), user.pixel((500_015, 4_699_905)))
    user.go_to(DETECT)
    before, names, project = statuses(user), user.review.draw.classes.names(), QgsProject.instance()
    path = project.fileName()
    assert project.write()
    project.clear()
    assert project.read(path)
    assert (statuses(user), user.review.draw.classes.names()) == (before, names)
    assert "drawn" in before.values()
    assert areas_of(user.results.layer).project() is not None


def test_checking_every_cell_gives_the_corrected_count(user, layer):
    boats, check, classes = user.counts()["ship"], user.review.count, user.review.draw.classes
    classes.setCurrentRow(classes.names().index("ship"))
    user.click(check.button)
    user.wait_until(lambda: "Cell 1 of" in check.caption.text())
    assert user.review.draw.tool.isActive()
    deleted = 0
    while check.check.has_more:
        if "Cell" not in check.caption.text():
            assert "95% interval" in check.caption.text()
            user.click(check.button)
        cell, done = check._cell.asGeometry(), len(check.check.checked)
        for box in [b for b in layer.getFeatures("class = 'ship'") if cell.contains(b.geometry())][
            :1
        ]:
            user.click_map(user.pixel(box.geometry().centroid().asPoint()))
            user.press(Qt.Key.Key_Delete)
            deleted += 1
        user.press(Qt.Key.Key_Return)
        user.wait_until(lambda done=done: f"Cell {done + 1} of" not in check.caption.text())
    true = boats - deleted
    assert deleted > 2
    assert (
        f"about {true} on the searched ground (95% interval {true} to {true})"
        in check.caption.text()
    )
    assert check.caption.text() in layer.metadata().history()[-1]
    assert [a["classes"] for a in areas_of(layer).getFeatures()] == ["ship"] * len(
        check.check.checked
    )

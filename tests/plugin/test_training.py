"""The loop: detect, correct, draw a new class, train, detect again and export."""

import pytest
from qgis.core import QgsFeature, QgsGeometry, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import Qt

from orient_detect_plugin.core.model_library import models_folder
from orient_detect_plugin.ui.card_dialog import CardDialog
from orient_detect_plugin.ui.dock import DETECT, REVIEW, TRAIN
from support.web_layers import open_web

pytestmark = pytest.mark.usefixtures("can_train")


def lesson(user):
    user.wait_until(lambda: "Reading" not in user.train.lesson.text())
    return user.train.lesson.text()


def train_until(user, is_enough):
    user.click(user.train.button)
    user.wait_until(lambda: not user.train.run or is_enough(user.train.plot))
    assert "left" in user.train.progress.format()
    user.click(user.train.stop_button)
    user.wait_until(lambda: not user.train.run)


def test_the_whole_loop(user, scene_path, tmp_path):
    user.open(scene_path)
    before, layer, review = user.detect(), user.results.layer, user.review
    user.go_to(REVIEW)
    user.click(review.judge.step_button)
    user.press(Qt.Key.Key_A, Qt.Key.Key_Escape)

    # The cars become a class of the user's own, which the model has never seen.
    cars = [box.geometry().asPolygon()[0] for box in layer.getFeatures("class = 'small-vehicle'")]
    layer.selectByExpression("class = 'small-vehicle'")
    review.reviewer.changed.emit()
    user.click(review.judge.reject_button)
    user.answer("taxi")
    user.click(review.draw.add_button)
    user.click(review.draw.button)
    for ring in cars:
        user.window.canvas.zoomScale(100)
        user.window.canvas.setCenter(ring[0])
        user.click_map(*map(user.pixel, ring[:3]))
    user.go_to(TRAIN)
    assert "does not know taxi" in lesson(user)
    user.go_to(REVIEW)
    user.zoom_to(user.dock.detect.rasters.currentLayer())
    user.click(review.areas.view_button)
    user.wait_until(lambda: not review.reviewer.work.is_busy)

    user.go_to(TRAIN)
    assert f"{len(cars)} taxi (new)" in lesson(user)
    assert "labels are held out" in lesson(user)
    user.train.name.setText("Taxis")
    train_until(user, lambda plot: plot.scores and plot.scores[-1][1] > 90)
    assert "Better" in user.train.outcome.text()
    assert user.train.report_button.isVisible()

    user.go_to(DETECT)
    picker = user.dock.detect.models
    user.wait_until(lambda: picker.combo.currentText() == "Taxis")
    assert "Non-commercial" in picker.terms.text()
    user.dock.detect.options.new_layer.setChecked(True)
    after = user.detect()
    assert after["taxi"] == pytest.approx(len(cars), rel=0.2)
    assert after["ship"] == pytest.approx(before["ship"], rel=0.15)
    user.export(tmp_path / "out.shp")
    assert QgsVectorLayer(str(tmp_path / "out.shp")).featureCount() == after.total()

    user.go_to(TRAIN)
    lesson(user)
    user.train.name.setText("taxis")
    user.click(user.train.button)
    assert "already" in user.message()


def test_any_polygon_layer_teaches_with_its_unsaved_edits_on_web_imagery(user, server):
    open_web(user, server, "xyz")
    user.detect()
    boats = [box.geometry() for box in user.results.layer.getFeatures("class = 'ship'")][:20]
    QgsProject.instance().removeMapLayer(user.results.layer)
    own = QgsProject.instance().addMapLayer(
        QgsVectorLayer("Polygon?crs=EPSG:3857&field=kind:string", "mine", "memory")
    )
    features = [QgsFeature(own.fields()) for _ in boats]
    for feature, shape, name in zip(
        features, [QgsGeometry(), *boats], ["ship", None, *["SHIP "] * 18], strict=False
    ):
        feature.setGeometry(shape)
        feature["kind"] = name
    own.dataProvider().addFeatures(features[:5])
    own.startEditing()
    own.addFeatures(features[5:])
    user.go_to(TRAIN)
    assert "Choose a layer of labels" in lesson(user)
    user.train.material.labels.setCheckedItems(["mine"])
    text = lesson(user)
    assert "Learns from 18 ship, at 0.25 m" in text
    assert "empty or not a polygon (id 1)" in text
    assert "no class (id 2)" in text
    train_until(user, lambda plot: len(plot.losses) > 2)
    assert "Too few labels to tell" in user.train.outcome.text()
    assert b"s3cret" not in (models_folder() / "my-model.onnx").read_bytes()
    own.rollBack()


def test_models_are_imported_exported_and_removed(user, tmp_path, starter_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))  # where the bin is
    library, picker = user.dock.library, user.dock.detect.models
    (tmp_path / "broken.onnx").write_bytes(starter_path.read_bytes()[:5000])
    library.import_file(str(tmp_path / "broken.onnx"))
    user.wait_until(lambda: "damaged" in user.message())
    library.import_file(str(starter_path))
    user.wait_until(lambda: picker.combo.currentText() == "mgar-2")
    picker.menu.actions()[0].trigger()
    assert "Non-commercial" in picker.findChild(CardDialog).text.toPlainText()
    library.export(picker.model(), tmp_path / "copy.onnx")
    assert (tmp_path / "copy.onnx").read_bytes() == starter_path.read_bytes()
    user.answer()
    picker.menu.actions()[-1].trigger()
    user.wait_until(lambda: picker.combo.count() == 2)
    assert not list(models_folder().iterdir())

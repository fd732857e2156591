"""Cancel, crashes and bad files: a plain message, nothing lost, and the next run works."""

import os
import signal

import pytest
from osgeo import gdal
from qgis.core import QgsProject, QgsRectangle, QgsVectorLayer


def start_long_run(user, large_path):
    user.open(large_path)
    user.start()
    user.wait_until(lambda: user.results.table.counts["ship"] > 0)
    assert user.dock.detect.run, "boxes must appear while the run goes on"
    assert 0 < user.dock.detect.progress.value() < 100
    return user.results.layer


def assert_next_run_works(user, scene_path):
    user.open(scene_path)
    assert 50 <= user.detect()["ship"] < 80
    assert user.message() == ""


def is_alive(process_id):
    try:
        os.kill(process_id, 0)
    except ProcessLookupError:
        return False
    return True


def test_cancel_keeps_the_finished_tiles_and_the_warm_engine(user, large_path, scene_path):
    layer, engine = start_long_run(user, large_path), user.dock.engine.process_id
    user.click(user.dock.detect.cancel_button)
    assert 0 < user.finish()["ship"] < 196 * 50
    assert "Cancelled" in user.message()
    assert layer.name().endswith("(unfinished)")
    assert_next_run_works(user, scene_path)
    assert user.dock.engine.process_id == engine


def test_cancel_stops_an_engine_that_hangs(user, large_path, scene_path):
    start_long_run(user, large_path)
    engine = user.dock.engine.process_id
    os.kill(engine, signal.SIGSTOP)
    user.click(user.dock.detect.cancel_button)
    user.finish()
    assert not is_alive(engine)
    assert_next_run_works(user, scene_path)


def test_a_crash_keeps_the_finished_tiles(user, large_path, scene_path):
    layer = start_long_run(user, large_path)
    os.kill(user.dock.engine.process_id, signal.SIGSEGV)
    user.finish()
    assert "stopped unexpectedly" in user.message()
    assert QgsVectorLayer(layer.source()).featureCount() == layer.featureCount() > 0
    assert_next_run_works(user, scene_path)


def test_closing_the_project_in_mid_run_ends_the_run(user, large_path, scene_path, tmp_path):
    start_long_run(user, large_path)
    QgsProject.instance().clear()
    assert not user.dock.detect.run
    QgsProject.instance().setFileName(str(tmp_path / "next.qgz"))
    assert_next_run_works(user, scene_path)


def test_unloading_in_mid_run_leaves_no_process(user, large_path):
    start_long_run(user, large_path)
    engine = user.dock.engine.process_id
    user.plugin.unload()
    assert not is_alive(engine)
    assert not user.window.tools.actions()


def test_the_engine_exits_when_qgis_is_gone(user, large_path):
    start_long_run(user, large_path)
    engine = user.dock.engine.process_id
    user.dock.engine._process.closeWriteChannel()  # as happens when QGIS crashes
    user.finish()
    assert not is_alive(engine)


def test_a_cut_off_raster_is_named_as_text(user, scene_path, tmp_path):
    (tmp_path / "<i>cut.tif").write_bytes(scene_path.read_bytes()[:500_000])
    user.open(tmp_path / "<i>cut.tif")
    user.detect()
    assert "&lt;i&gt;cut.tif cannot be read" in user.message()
    assert_next_run_works(user, scene_path)


def test_a_bad_model_or_coarse_imagery_adds_no_layer(user, scene_path, tmp_path):
    gdal.Translate(str(tmp_path / "coarse.tif"), str(scene_path), xRes=10, yRes=10)
    user.open(tmp_path / "coarse.tif")
    user.detect()
    assert "too coarse" in user.message()
    user.dock.detect.models.combo.addItem("wrong", str(scene_path))
    user.dock.detect.models.choose(str(scene_path))
    user.detect()
    assert "not a model" in user.message()
    assert user.results.layer is None


def test_a_view_off_the_raster_is_refused(user, scene_path):
    user.open(scene_path)
    user.window.canvas.setExtent(QgsRectangle(0, 0, 100, 100))
    user.detect()
    assert "not in the area" in user.message()


@pytest.mark.parametrize(
    ("python", "cause"), [("", "not installed"), ("/no/python", "does not start")]
)
def test_a_missing_engine_is_explained(user, scene_path, monkeypatch, python, cause):
    user.open(scene_path)
    user.dock.engine.stop()
    with monkeypatch.context() as patch:
        patch.setenv("ORIENT_DETECT_PYTHON", python)
        user.detect()
    assert cause in user.message()
    user.dock.engine_menu.changed.emit()  # as when another Python is chosen
    assert_next_run_works(user, scene_path)


def test_an_export_that_cannot_be_written_says_so(user, scene_path, tmp_path):
    assert_next_run_works(user, scene_path)
    user.export(tmp_path / "nowhere" / "out.shp")
    assert "does not exist" in user.message()
    user.export(tmp_path / "out.shp")
    QgsProject.instance().addMapLayer(QgsVectorLayer(str(tmp_path / "out.shp")))
    user.export(tmp_path / "out.shp")
    assert "is open in this project" in user.message()

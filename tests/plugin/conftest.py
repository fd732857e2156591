"""Real QGIS widgets, layers and tasks, against the real engine."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from qgis.core import (
    QgsApplication,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsMessageBar
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QMainWindow

from orient_detect_plugin import classFactory
from orient_detect_plugin.core.detection_layer import path_of
from orient_detect_plugin.core.model_library import models_folder
from support.serving import imagery_server
from support.vrt import repeated

ROOT = Path(__file__).parents[2]


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main():
    """Exit with the tests' status. Freeing Qt's objects after QGIS has quit can crash."""
    status = yield
    sys.stdout.flush()
    os._exit(status)


class Window(QMainWindow):
    """The part of QGIS's main window that the plugin uses. test_demo.py runs the whole one."""

    currentLayerChanged = pyqtSignal(object)  # noqa: N815

    def __init__(self):
        super().__init__()
        self.canvas, self.bar = QgsMapCanvas(), QgsMessageBar(self)
        self.tools, self.menu = self.addToolBar("Plugins"), self.menuBar().addMenu("Raster")
        self.setCentralWidget(self.canvas)
        self.mainWindow = lambda: self
        self.mapCanvas = lambda: self.canvas
        self.messageBar = lambda: self.bar
        self.tables = []
        self.showAttributeTable = self.tables.append
        self.active = None
        self.activeLayer = lambda: self.active
        self.setActiveLayer = lambda layer: setattr(self, "active", layer)
        self.addToolBarIcon, self.removeToolBarIcon = self.tools.addAction, self.tools.removeAction
        self.addPluginToRasterMenu = lambda _title, action: self.menu.addAction(action)
        self.removePluginRasterMenu = lambda _title, action: self.menu.removeAction(action)
        self.resize(1100, 700)
        self.show()


class User:
    def __init__(self):
        self.window = Window()
        self.plugin = classFactory(self.window)
        self.plugin.initGui()
        self.click(self.window.tools.widgetForAction(self.plugin.action))
        self.dock = self.plugin.dock
        self.results, self.review, self.train = self.dock.results, self.dock.review, self.dock.train

    def click(self, button):
        QgsApplication.processEvents()
        assert button.isVisible()
        assert button.isEnabled()
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
        QgsApplication.processEvents()

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            QgsApplication.processEvents()
            time.sleep(0.005)

    def open(self, path):
        raster = QgsProject.instance().addMapLayer(QgsRasterLayer(str(path), path.stem))
        self.dock.detect.rasters.setLayer(raster)
        self.zoom_to(raster)
        return raster

    def zoom_to(self, layer):
        self.window.canvas.setDestinationCrs(layer.crs())
        self.window.canvas.setExtent(layer.extent())

    def start(self):
        self.window.bar.clearWidgets()
        self.click(self.dock.detect.button)

    def finish(self):
        self.wait_until(lambda: not self.dock.detect.run)
        return self.counts()

    def detect(self):
        self.start()
        return self.finish()

    def counts(self):
        self.wait_until(lambda: not self.results.table.is_counting)
        return self.results.table.counts

    def export(self, path, text_format=None):
        self.results.answers.export_to(path, text_format)
        self.wait_until(lambda: not self.results.answers.job)

    def drag(self, start, end):
        left, view = Qt.MouseButton.LeftButton, self.window.canvas.viewport()
        QTest.mousePress(view, left, pos=start)
        move = QMouseEvent(
            QEvent.Type.MouseMove, QPointF(end), left, left, Qt.KeyboardModifier.NoModifier
        )
        QgsApplication.sendEvent(view, move)
        QTest.mouseRelease(view, left, pos=end)

    def go_to(self, tab):
        self.dock.tabs.setCurrentIndex(tab)
        QgsApplication.processEvents()

    def pixel(self, point):
        """Where a point in the map's CRS is on the screen."""
        place = self.window.canvas.getCoordinateTransform().transform(QgsPointXY(*point))
        return QPoint(round(place.x()), round(place.y()))

    def click_map(self, *pixels):
        for pixel in pixels:
            QTest.mouseClick(self.window.canvas.viewport(), Qt.MouseButton.LeftButton, pos=pixel)

    def press(self, *keys):
        for key in keys:
            QTest.keyClick(self.window.canvas, key)
            self.wait_until(lambda: not self.review.reviewer.work.is_busy)

    def answer(self, text=None):
        """Types into the next dialog and confirms it."""

        def act():
            dialog = QApplication.activeModalWidget()
            if text is None:
                QTest.mouseClick(
                    dialog.button(dialog.StandardButton.Yes), Qt.MouseButton.LeftButton
                )
            else:
                QTest.keyClicks(dialog.focusWidget(), text)
                QTest.keyClick(dialog, Qt.Key.Key_Return)

        QTimer.singleShot(100, act)

    def stored(self):
        """Every box in the file, whatever the filter."""
        return list(QgsVectorLayer(str(path_of(self.results.layer))).getFeatures())

    def message(self):
        item = self.window.bar.currentItem()
        return item.text() if item else ""


@pytest.fixture(scope="session", autouse=True)
def _show_log_on_failure(qgis_app):
    log = qgis_app.messageLog()
    log.messageReceived.connect(
        lambda text, tag, _: "Orient Detect" in f"{tag} {text}" and print(text)
    )


@pytest.fixture
def can_train(monkeypatch):
    """The other tests have the engine without torch, as a new user has."""
    monkeypatch.setenv("ORIENT_DETECT_PYTHON", os.environ["ORIENT_DETECT_TRAINING_PYTHON"])


@pytest.fixture
def user(qgis_app, tmp_path, monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: errors.append(error))
    QgsProject.instance().setFileName(str(tmp_path / "project.qgz"))
    QgsSettings().remove("orient_detect")
    shutil.rmtree(models_folder(), ignore_errors=True)
    user = User()
    yield user
    if user.plugin.dock:
        user.plugin.unload()
    QgsProject.instance().clear()
    user.window.deleteLater()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert not errors, "a slot raised"


@pytest.fixture(scope="session")
def scene_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "marina.tif"
    command = [os.environ["ORIENT_DETECT_PYTHON"], "-m", "devtools.drawn_scene", path]
    subprocess.run(command, cwd=ROOT, env={}, check=True)
    return path


@pytest.fixture(scope="session")
def large_path(scene_path):
    """Takes long enough to be interrupted."""
    return repeated(scene_path, scene_path.with_name("large.vrt"), 14)


@pytest.fixture(scope="session")
def starter_path():
    return ROOT / "resources" / "models" / "mgar.onnx"


@pytest.fixture
def server(tmp_path):
    with imagery_server(os.environ["ORIENT_DETECT_PYTHON"], tmp_path) as running:
        yield running

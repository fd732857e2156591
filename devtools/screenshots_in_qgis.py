"""Runs inside QGIS: go round the loop once, and save a picture of each tab."""

from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QDockWidget, QToolBar

from devtools.in_qgis import let_the_map_settle, run_script, wait_until


def take(job: dict[str, Any]) -> None:
    iface, plugin = utils.iface, utils.plugins[job["plugin"]]
    window, canvas = iface.mainWindow(), iface.mapCanvas()
    for part in (*window.findChildren(QDockWidget), *window.findChildren(QToolBar)):
        part.hide()
    window.statusBar().hide()
    window.resize(1200, 700)
    plugin.action.trigger()
    dock = plugin.dock
    window.resizeDocks([dock], [370], Qt.Orientation.Horizontal)

    def save(name: str) -> None:
        iface.messageBar().clearWidgets()
        let_the_map_settle()
        window.grab().save(str(Path(job["images"]) / f"{name}.jpg"), quality=85)

    QgsProject.instance().addMapLayer(QgsRasterLayer(job["raster"], "drawn marina"))
    wait_until(lambda: "pixels" in dock.detect.plan.text())
    canvas.zoomToFullExtent()
    dock.detect.button.click()
    wait_until(lambda: not dock.detect.run)
    save("detect")

    dock.tabs.setCurrentIndex(1)
    dock.review.judge.step_button.click()
    for _ in range(5):
        dock.review.judge.accept()
    save("review")
    dock.review.judge.stop()
    canvas.zoomToFullExtent()
    dock.review.areas.view_button.click()
    wait_until(lambda: not dock.review.reviewer.work.is_busy)

    dock.tabs.setCurrentIndex(2)
    wait_until(dock.train.button.isEnabled)
    dock.train.minutes.setValue(1)
    dock.train.button.click()
    wait_until(lambda: len(dock.train.plot.scores) > 1 or not dock.train.run)
    save("train")


run_script(take)

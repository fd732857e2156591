"""Runs inside QGIS: load the raster, open the dock and click Detect.

With a screen, QGIS is then left to the user. With none, the results are saved and QGIS quits.
"""

import json
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import Qgis, QgsApplication, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QEventLoop, QTimer


def wait_until(condition: Callable[[], object]) -> None:
    loop = QEventLoop()
    poll = QTimer(interval=50, timeout=lambda: condition() and loop.quit())
    poll.start()
    loop.exec()


def wait_for(signal: Any) -> tuple[Any, ...]:
    heard: list[tuple[Any, ...]] = []
    signal.connect(lambda *arguments: heard.append(arguments))
    wait_until(lambda: heard)
    return heard[0]


def detect(plugin_name: str, raster_path: str, is_offscreen: bool, folder: Path) -> dict[str, Any]:
    iface = utils.iface
    if is_offscreen:
        iface.mainWindow().resize(1500, 950)
    else:
        iface.mainWindow().showMaximized()
    plugin, canvas = utils.plugins[plugin_name], iface.mapCanvas()
    plugin.action.trigger()

    raster = QgsRasterLayer(raster_path, Path(raster_path).stem)
    if not raster.isValid():
        return {"notes": {"Error": f"QGIS cannot open {raster_path}; give a raster file."}}
    QgsProject.instance().addMapLayer(raster)
    wait_until(lambda: not canvas.isDrawing())
    canvas.zoomToFullExtent()
    plugin.dock.detect.button.click()
    if not plugin.dock.detect.run:
        return {"notes": {"Error": iface.messageBar().currentItem().text()}}
    sentence, level = wait_for(plugin.dock.detect.run.ended)
    if level == Qgis.MessageLevel.Critical:
        return {"notes": {"Error": sentence}}
    results, notes = plugin.dock.results, {"Note": sentence} if sentence else {}
    wait_until(lambda: not results.table.is_counting)

    if is_offscreen:
        shapefile, screenshot = folder / "detections.shp", folder / "screenshot.png"
        wait_until(lambda: not canvas.isDrawing())
        iface.mainWindow().grab().save(str(screenshot))
        notes["Screenshot"] = str(screenshot)
        results.answers.export_to(shapefile)
        (problem,) = wait_for(results.answers.job.ended)
        if problem:
            return {"notes": {"Error": problem}}
        notes["Shapefile"] = str(shapefile)
    return {"notes": notes, "counts": dict(results.table.counts.most_common())}


def give_up(*error: Any) -> None:
    traceback.print_exception(*error, file=sys.__stderr__)
    os._exit(1)


def main() -> None:
    job = json.loads(os.environ["ORIENT_DETECT_DEMO"])
    report_path, is_offscreen = Path(job["report"]), QgsApplication.platformName() == "offscreen"
    if is_offscreen:
        sys.excepthook = give_up  # QGIS would show the error where nobody sees it, and wait
    report = detect(job["plugin"], job["raster"], is_offscreen, report_path.parent)
    report_path.write_text(json.dumps(report))
    if is_offscreen:
        QgsProject.instance().setDirty(False)
        utils.iface.actionExit().trigger()


QTimer.singleShot(0, main)

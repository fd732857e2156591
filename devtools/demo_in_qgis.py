"""Runs inside QGIS: load the raster, open the dock and click Detect.

With a screen, QGIS is then left to the user. With none, the results are saved and QGIS quits.
"""

from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import Qgis, QgsProject, QgsRasterLayer

from devtools.in_qgis import is_offscreen, run_script, wait_for, wait_until


def detect(job: dict[str, Any]) -> dict[str, Any]:
    iface, raster_path, folder = utils.iface, job["raster"], Path(job["report"]).parent
    if not is_offscreen():
        iface.mainWindow().showMaximized()
    plugin, canvas = utils.plugins[job["plugin"]], iface.mapCanvas()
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

    if is_offscreen():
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


run_script(detect)

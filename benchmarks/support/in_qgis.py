"""Runs inside QGIS, and writes how many seconds each thing took."""

import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis import processing, utils
from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QTimer

from devtools.in_qgis import let_the_map_settle, run_script, wait_until


class Watch:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    def time(
        self, name: str, act: Callable[[], object], is_done: Callable[[], object] = lambda: True
    ) -> None:
        start = time.perf_counter()
        act()
        wait_until(is_done)
        self.seconds[name].append(time.perf_counter() - start)

    def longest_pause(
        self, name: str, act: Callable[[], object], is_done: Callable[[], object]
    ) -> None:
        """Between two ticks of a timer that the window's own loop serves."""
        ticks = [time.perf_counter()]
        timer = QTimer(interval=5, timeout=lambda: ticks.append(time.perf_counter()))
        timer.start()
        act()
        wait_until(lambda: len(ticks) > 20 and is_done())
        timer.stop()
        self.seconds[f"longest pause: {name}"].append(max(map(float.__sub__, ticks[1:], ticks)))


def measure(job: dict[str, Any]) -> dict[str, list[float]]:
    watch, name, canvas = Watch(), job["plugin"], utils.iface.mapCanvas()
    utils.unloadPlugin(name)
    watch.time("loading the plugin", lambda: utils.loadPlugin(name) and utils.startPlugin(name))
    utils.plugins[name].action.trigger()
    dock = utils.plugins[name].dock
    detect, results, review = dock.detect, dock.results, dock.review
    detect.area.setCurrentIndex(1)  # the whole layer

    def show(key: str) -> None:
        QgsProject.instance().clear()
        QgsProject.instance().addMapLayer(QgsRasterLayer(job[key], key))
        let_the_map_settle()

    def is_idle() -> bool:
        return not (detect.run or results.answers.job or review.reviewer.work.is_busy)

    clean = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHON", "PROJ", "GDAL"))}
    output = str(Path(job["report"]).with_name("processed.gpkg"))
    for _ in range(job["rounds"]):
        show("large")
        watch.time(
            "command line, 100 Mpx",
            lambda: subprocess.run(job["command"], env=clean, capture_output=True, check=True),
        )
        watch.time(
            "Processing, 100 Mpx",
            lambda: processing.run(
                "orient_detect:detect", {"INPUT": job["large"], "OUTPUT": output}
            ),
        )
        watch.time("dock, 100 Mpx", detect.button.click, is_idle)
    for _ in range(job["rounds"]):
        show("screenful")
        watch.time("screenful, from click to finished layer", detect.button.click, is_idle)

    show("crowd")
    show_all = results.layer_changed.connect(lambda: results.slider.setValue(0))
    watch.longest_pause("adding", detect.button.click, is_idle)
    results.layer_changed.disconnect(show_all)
    wait_until(lambda: not results.table.is_counting)
    print("boxes:", results.table.counts.total(), file=sys.__stdout__, flush=True)
    watch.longest_pause(
        "slider", lambda: results.slider.setValue(21), lambda: not results.table.is_counting
    )
    watch.longest_pause(
        "export", lambda: results.answers.export_to(Path(output).with_suffix(".shp")), is_idle
    )
    watch.longest_pause("opening Review", lambda: dock.tabs.setCurrentIndex(1), is_idle)
    watch.longest_pause("stepping", review.judge.step_button.click, is_idle)
    watch.longest_pause("accepting one", review.judge.accept, is_idle)
    review.judge.stop()
    canvas.zoomToFullExtent()
    watch.longest_pause("marking all as reviewed", review.areas.view_button.click, is_idle)
    return watch.seconds


run_script(measure)

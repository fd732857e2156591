"""What the scripts that run inside QGIS share."""

import json
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qgis import utils
from qgis.core import QgsApplication, QgsProject
from qgis.PyQt.QtCore import QEventLoop, QTimer


def is_offscreen() -> bool:
    return bool(QgsApplication.platformName() == "offscreen")


def wait_until(condition: Callable[[], object]) -> None:
    loop = QEventLoop()
    poll = QTimer(interval=5, timeout=lambda: condition() and loop.quit())
    poll.start()
    loop.exec()


def let_the_map_settle() -> None:
    """Time for the engine to start, and for QGIS to draw the map and its surroundings."""
    settled = time.monotonic() + 2
    wait_until(lambda: time.monotonic() > settled and not utils.iface.mapCanvas().isDrawing())


def wait_for(signal: Any) -> tuple[Any, ...]:
    heard: list[tuple[Any, ...]] = []
    signal.connect(lambda *arguments: heard.append(arguments))
    wait_until(lambda: heard)
    return heard[0]


def run_script(work: Callable[[dict[str, Any]], object]) -> None:
    """`work` gets the job, and what it returns is the report. With no screen, QGIS then quits."""

    def main() -> None:
        job = json.loads(os.environ["ORIENT_DETECT_JOB"])
        if is_offscreen():
            sys.excepthook = _give_up  # QGIS would show the error where nobody sees it, and wait
            utils.iface.mainWindow().resize(1500, 950)
        Path(job["report"]).write_text(json.dumps(work(job)))
        if is_offscreen():
            QgsProject.instance().clear()  # or QGIS asks about layers in a temporary folder
            utils.iface.actionExit().trigger()

    QTimer.singleShot(0, main)


def _give_up(*error: Any) -> None:
    traceback.print_exception(*error, file=sys.__stderr__)
    os._exit(1)

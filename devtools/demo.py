"""``python dev.py demo``: open QGIS in a profile of its own, and run the main job."""

import json
import os
import subprocess
import sys
from pathlib import Path

from .environments import DEV, ROOT, engine_python
from .find_qgis import any_qgis
from .plugin_folder import PLUGIN_NAME, assemble_plugin

_RESULTS = DEV / "demo"
_PROFILE = DEV / "profiles" / "demo"
_DRAWN_NOTE = "The scene is drawn by this project, not photographed. The model is the real one."


def run_demo(raster: Path | None) -> int:
    if raster and not raster.is_file():
        sys.exit(f"{raster} was not found; give the path of a raster file, or none.")
    python, qgis = engine_python(), any_qgis()
    _RESULTS.mkdir(exist_ok=True)
    if not raster:
        raster = _RESULTS / "drawn-scene.tif"
        subprocess.run([python, "-m", "devtools.drawn_scene", raster], cwd=ROOT, check=True)
        print(_DRAWN_NOTE, flush=True)
    assemble_plugin(_PROFILE / "python" / "plugins")

    report, log = _RESULTS / "report.json", _RESULTS / "qgis.log"
    report.unlink(missing_ok=True)
    job = {"plugin": PLUGIN_NAME, "raster": str(raster.resolve()), "report": str(report)}
    environment = {
        **qgis.environment,
        "ORIENT_DETECT_PYTHON": str(python),
        "ORIENT_DETECT_DEMO": json.dumps(job),
    }
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        # QGIS refuses to start unless DISPLAY exists, though it may be empty.
        environment |= {"QT_QPA_PLATFORM": "offscreen", "DISPLAY": ""}
    options = ["--nologo", "--noversioncheck", "--profiles-path", DEV, "--profile", _PROFILE.name]
    options += ["--globalsettingsfile", ROOT / "devtools" / "demo_settings.ini"]
    script = ROOT / "devtools" / "demo_in_qgis.py"
    print("Starting QGIS ...", flush=True)
    with log.open("w") as output:
        command = [qgis.program, *map(str, options), "--code", str(script)]
        subprocess.run(command, env=environment, stdout=output, stderr=output)
    if not report.exists():
        sys.exit(f"QGIS closed before the demo had finished; {log} has what it printed.")
    return _print_report(json.loads(report.read_text()))


def _print_report(report: dict[str, dict[str, str]]) -> int:
    for label, text in report["notes"].items():
        print(f"{label}: {text}")
    if "counts" not in report:
        return 1
    counts = ", ".join(f"{name} {count}" for name, count in report["counts"].items())
    print(f"Counts: {counts or 'nothing found'}")
    return 0

"""``python dev.py demo``: open QGIS in a profile of its own, and run the main job."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .environments import DEV, ROOT, engine_python
from .find_qgis import Qgis, any_qgis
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
    report, log = _RESULTS / "report.json", _RESULTS / "qgis.log"
    report.unlink(missing_ok=True)
    job = {"raster": raster.resolve(), "report": report}
    script = ROOT / "devtools" / "demo_in_qgis.py"
    command, environment = qgis_with_script(
        qgis, script, _PROFILE, str(python), job, has_screen=_has_screen()
    )
    print("Starting QGIS ...", flush=True)
    with log.open("w") as output:
        subprocess.run(command, env=environment, stdout=output, stderr=output)
    if not report.exists():
        sys.exit(f"QGIS closed before the demo had finished; {log} has what it printed.")
    return _print_report(json.loads(report.read_text()))


def qgis_with_script(
    qgis: Qgis,
    script: Path,
    profile: Path,
    python: str,
    job: dict[str, Any],
    *,
    has_screen: bool = False,
) -> tuple[list[str], dict[str, str]]:
    """The command and the variables that start QGIS with the plugin on, and run `script` in it."""
    assemble_plugin(profile / "python" / "plugins")
    environment = {
        **qgis.environment,
        "PYTHONPATH": os.pathsep.join([qgis.environment.get("PYTHONPATH", ""), str(ROOT)]),
        "ORIENT_DETECT_PYTHON": python,
        "ORIENT_DETECT_JOB": json.dumps({**job, "plugin": PLUGIN_NAME}, default=str),
    }
    if not has_screen:
        # QGIS refuses to start unless DISPLAY exists, though it may be empty.
        environment |= {"QT_QPA_PLATFORM": "offscreen", "DISPLAY": ""}
    options = ["--nologo", "--noversioncheck", "--profiles-path", profile.parents[1]]
    options += ["--profile", profile.name, "--code", script]
    options += ["--globalsettingsfile", ROOT / "devtools" / "demo_settings.ini"]
    return [qgis.program, *map(str, options)], environment


def _has_screen() -> bool:
    return sys.platform != "linux" or bool(os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY"))


def _print_report(report: dict[str, dict[str, str]]) -> int:
    for label, text in report["notes"].items():
        print(f"{label}: {text}")
    if "counts" not in report:
        return 1
    counts = ", ".join(f"{name} {count}" for name, count in report["counts"].items())
    print(f"Counts: {counts or 'nothing found'}")
    return 0

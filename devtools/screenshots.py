"""``python dev.py screenshots``: the manual's pictures, of the drawn scene in a real QGIS."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from .demo import qgis_with_script
from .environments import ROOT, engine_python
from .find_qgis import private_qgis


def take_screenshots() -> int:
    python = engine_python("test")
    with TemporaryDirectory() as name:
        folder = Path(name)
        job = {
            "raster": folder / "marina.tif",
            "report": folder / "report",
            "images": ROOT / "docs" / "images",
        }
        subprocess.run([python, "-m", "devtools.drawn_scene", job["raster"]], cwd=ROOT, check=True)
        script, profile = (
            ROOT / "devtools" / "screenshots_in_qgis.py",
            folder / "profiles" / "manual",
        )
        command, environment = qgis_with_script(private_qgis(), script, profile, str(python), job)
        subprocess.run(command, env=environment, capture_output=True)
        return int(not job["report"].exists())

"""A QGIS to run: the machine's own if it is new enough, or a private one from conda-forge."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from .environments import DEV, ROOT, engine_python

QGIS_VERSION = "3.44"

_OLDEST = (3, 40)


class Qgis(NamedTuple):
    program: str
    environment: dict[str, str]


def any_qgis() -> Qgis:
    candidates = [
        shutil.which("qgis"),
        *Path("/Applications").glob("QGIS*.app/Contents/MacOS/QGIS"),
        *Path("C:/Program Files").glob("QGIS */bin/qgis*.bat"),
    ]
    for program in map(str, filter(None, candidates)):
        if _version(program) >= _OLDEST:
            return Qgis(program, dict(os.environ))
    return private_qgis()


def private_prefix(version: str) -> Path:
    return DEV / f"qgis-{version}"


def private_qgis(version: str = QGIS_VERSION) -> Qgis:
    prefix = private_prefix(version)
    record = prefix / "variables.json"
    if not record.exists():
        command = [str(engine_python()), "-m", "devtools.conda_qgis", str(prefix), version]
        print(f"Installing QGIS into {prefix.relative_to(ROOT)} ...", flush=True)
        record.write_bytes(subprocess.check_output(command, cwd=ROOT))
    variables = json.loads(record.read_bytes())
    path = variables["PATH"] + os.pathsep + os.environ["PATH"]
    return Qgis(
        shutil.which("qgis", path=path) or "qgis", {**os.environ, **variables, "PATH": path}
    )


def _version(program: str) -> tuple[int, ...]:
    # The Windows installer names its folder for the version, and --version opens a window there.
    said = program
    if os.name != "nt":
        said = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"QGIS (\d+)\.(\d+)", said)
    return tuple(map(int, found.groups())) if found else ()

"""``python dev.py test``."""

import shutil
import subprocess
from pathlib import Path

from .environments import ROOT, engine_python, install
from .find_qgis import private_prefix, private_qgis


def run_checks(qgis_version: str) -> int:
    """Run every check, even after one has failed."""
    tools = engine_python("test").parent
    # The plugin's tests get the private QGIS, as they need packages in its Python, and the engine
    # without torch, which is what users have.
    in_qgis = {
        **private_qgis(qgis_version).environment,
        "QT_QPA_PLATFORM": "offscreen",
        "ORIENT_DETECT_PYTHON": str(engine_python()),
        "ORIENT_DETECT_TRAINING_PYTHON": str(engine_python("test")),
    }
    qgis_python = shutil.which("python", path=in_qgis["PATH"]) or "python"
    install(
        [qgis_python], ["pytest", "pytest-qgis"], stamp=private_prefix(qgis_version) / ".installed"
    )

    checks: dict[str, list[str | Path]] = {
        "lint": [tools / "ruff", "check"],
        "format": [tools / "ruff", "format", "--check"],
        "types": [tools / "mypy"],
        "import rules": [tools / "lint-imports"],
        "engine tests": [tools / "pytest", "-q", "tests/engine", "tests/training"],
        "plugin tests": [qgis_python, "-m", "pytest", "-q", "tests/plugin"],
    }
    failed = []
    for name, command in checks.items():
        print(f"\n== {name}", flush=True)
        if subprocess.call(command, cwd=ROOT, env=in_qgis if command[0] == qgis_python else None):
            failed.append(name)
    if failed:
        print(f"\nFailed: {', '.join(failed)}")
    return 1 if failed else 0

"""``python dev.py test``."""

import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .environments import ROOT, engine_python, install
from .find_qgis import private_prefix, private_qgis

Check = tuple[list[str | Path], dict[str, str]]  # a command and its variables

_AT_ONCE = 2
_OLDEST_QGIS = "3.40"
_QUICK_PLUGIN_TESTS = [
    f"tests/plugin/test_{name}.py" for name in ("main_job", "drawing", "reviewing", "style")
]


def run_checks(qgis_version: str) -> int:
    """Run every check, even after one has failed."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        with_torch = pool.submit(engine_python, "test")
        chosen, oldest = (_plugin_tests(version) for version in (qgis_version, _OLDEST_QGIS))
        tools = with_torch.result().parent
        shared = {"OMP_NUM_THREADS": "1", "ORIENT_DETECT_TRAINING_PYTHON": str(with_torch.result())}
        plain = dict(os.environ)
        checks: dict[str, Check] = {  # the longest first
            "training tests": ([tools / "pytest", "-q", "tests/training"], plain),
            "plugin tests": ([*chosen[0], "tests/plugin"], chosen[1]),
            "engine tests": ([tools / "pytest", "-q", "tests/engine"], plain),
            f"plugin tests in QGIS {_OLDEST_QGIS}": ([*oldest[0], *_QUICK_PLUGIN_TESTS], oldest[1]),
            "types": ([tools / "mypy"], plain),
            "lint": ([tools / "ruff", "check"], plain),
            "format": ([tools / "ruff", "format", "--check"], plain),
            "import rules": ([tools / "lint-imports"], plain),
        }
        passes = list(pool.map(lambda name: _passes(name, checks[name], shared), checks))
    if failed := [name for name, has_passed in zip(checks, passes, strict=True) if not has_passed]:
        print(f"\nFailed: {', '.join(failed)}")
    return 1 if failed else 0


def _plugin_tests(version: str) -> Check:
    """In a private QGIS, as they need packages in its Python, on the engine that a new user has."""
    environment = {
        **private_qgis(version).environment,
        "QT_QPA_PLATFORM": "offscreen",
        "ORIENT_DETECT_PYTHON": str(engine_python()),
    }
    python = shutil.which("python", path=environment["PATH"]) or "python"
    install([python], ["pytest", "pytest-qgis"], stamp=private_prefix(version) / ".installed")
    return [python, "-m", "pytest", "-q"], environment


def _passes(name: str, check: Check, variables: dict[str, str]) -> bool:
    command, environment = check
    result = subprocess.run(
        command,
        cwd=ROOT,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    print(f"\n== {name}\n{result.stdout}", end="", flush=True)
    return result.returncode == 0

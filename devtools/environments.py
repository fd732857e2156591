"""The Python environments under .dev, installed at the versions in constraints.txt."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DEV = ROOT / ".dev"

_PEER = "ultralytics-opencv-headless"  # AGPL, so only tests and benchmarks may use it
_CHECKERS = [
    "bandit",
    "detect-secrets",
    "hypothesis",
    "PyQt6",
    "uv",
    "import-linter",
    "mypy",
    "pytest",
    "ruff",
]
_ENGINES = {
    "engine": ["--editable", ".", "py-rattler"],
    "test": ["--editable", ".[train,cluster]", _PEER, *_CHECKERS],
    "bench": ["--editable", ".[train]", _PEER, "sahi"],
}


def engine_python(purpose: str = "engine") -> Path:
    """The Python of an environment that has the engine. The plain one has no torch."""
    folder = DEV / purpose
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not (folder / ".created").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        (folder / ".created").touch()
    install([python], _ENGINES[purpose], stamp=folder / ".installed")
    return python


def install(python: Sequence[str | Path], packages: Sequence[str], stamp: Path) -> None:
    """Run pip, unless it has finished before with the same wishes."""
    files = [(ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")]
    digest = hashlib.sha256(repr([packages, files]).encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing into {stamp.parent.relative_to(ROOT)} ...", flush=True)
    pip = ["-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    subprocess.run([*python, *pip, *packages], cwd=ROOT, check=True)
    stamp.write_text(digest)

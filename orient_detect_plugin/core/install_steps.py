"""The commands that build the private environment. uv does the work."""

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QProcessEnvironment

from ..translation import tr
from .environment import (
    ROOT,
    Part,
    child_environment,
    private_folder,
    private_python,
    profile_folder,
    with_proxy,
)
from .errors import PluginError

_PYTHONS = ">=3.11,<3.14"  # the pinned versions have wheels for these


class Step(NamedTuple):
    title: str
    command: list[str]
    environment: QProcessEnvironment
    fallback: "Step | None" = None


def has_nvidia_gpu() -> bool:
    # On Windows QGIS cuts the path short, and the driver's tool is in the system's folder.
    folders = os.pathsep.join([os.environ.get("PATH", ""), os.path.expandvars(r"$WINDIR\System32")])
    return bool(shutil.which("nvidia-smi", path=folders))


def has_gpu() -> bool:
    return has_nvidia_gpu() or (sys.platform, platform.machine()) == ("darwin", "arm64")


def download_megabytes(part: Part) -> int:
    """About. Training's is what it adds."""
    if part is Part.DETECTION:
        return 260
    return 3000 if has_nvidia_gpu() else 300


def downloads_folder() -> Path:
    """It stays until an install has succeeded, so a second try does not start over."""
    return profile_folder() / "downloads"


def install_steps(part: Part) -> Iterator[Step]:
    """Each is asked for once the one before it is done."""
    if not _uv():
        yield _fetching_uv()
    uv, environment = _uv(), child_environment()
    environment.insert("UV_CACHE_DIR", str(downloads_folder() / "cache"))
    environment.insert("UV_PYTHON_INSTALL_DIR", str(private_folder().with_name("python")))
    environment.insert("UV_SYSTEM_CERTS", "1")  # a company's own are there
    if not Part.DETECTION.is_installed:
        create = [uv, "venv", str(private_folder()), "--no-project", "--allow-existing"]
        found = Step(tr("Setting up Python"), [*create, "--python", _PYTHONS], environment)
        fetched = found._replace(command=[*found.command, "--managed-python"])
        # Elsewhere than on Linux, the Python on QGIS's path runs only with QGIS's variables.
        first, second = (found, fetched) if sys.platform == "linux" else (fetched, found)
        yield first._replace(fallback=second)
    install = [uv, "pip", "install", "--python", str(private_python()), "--only-binary", ":all:"]
    install += ["--directory", str(ROOT), "-r", "pyproject.toml", "-c", "constraints.txt"]
    install += ["--compile-bytecode"]
    if part is Part.DETECTION:
        yield Step(tr("Downloading the packages"), install, environment)
        return
    install += ["--extra", "train"]
    title = tr("PyTorch's own server is out of reach. Downloading another build, of up to 3 GB")
    usual = Step(title, install, environment)
    yield Step(tr("Downloading PyTorch"), [*install, "--torch-backend", "auto"], environment, usual)


def _uv() -> str:
    folders = os.pathsep.join(str(downloads_folder() / "uv" / each) for each in ("bin", "Scripts"))
    return shutil.which("uv", path=folders) or ""


def _fetching_uv() -> Step:
    """With QGIS's pip, into a folder of ours. Nothing is added to QGIS's Python."""
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    places = [
        Path(sys.base_prefix) / "python.exe",
        Path(sys.base_prefix) / "bin" / name,
        *(Path(sys.executable).with_name(each) for each in (name, "python")),
    ]
    python = next((str(place) for place in places if place.is_file()), "")
    if not (python and find_spec("pip")):
        raise PluginError(
            tr("QGIS's Python has no pip; add python3-pip with your software manager.")
        )
    environment = with_proxy(QProcessEnvironment.systemEnvironment())
    if not environment.contains("PIP_CERT"):
        # QGIS trusts the system's certificates and those added to it. An older pip knows neither.
        bundle = downloads_folder() / "certificates.pem"
        bundle.write_bytes(bytes(QgsApplication.authManager().trustedCaCertsPemText()))
        environment.insert("PIP_CERT", str(bundle))
    pin = re.findall(r"^uv==.*$", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
    options = ["--no-deps", "--no-cache-dir", "--only-binary=:all:", "--retries=2", "--upgrade"]
    command = [python, "-m", "pip", "install", *options, "--target", str(downloads_folder() / "uv")]
    return Step(tr("Fetching the installer"), [*command, *pin], environment)

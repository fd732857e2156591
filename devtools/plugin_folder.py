"""Put the plugin together as QGIS wants it: one package with metadata.txt at its top."""

import configparser
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from .environments import ROOT

PLUGIN_NAME = "orient_detect_qgis"

_FOLDERS = ("orient_detect_plugin", "engine", "training", "resources", "docs")
_FILES = (
    "metadata.txt",
    "LICENSE",
    "README.md",
    "CHANGELOG.md",
    "pyproject.toml",
    "constraints.txt",
)


def assemble_plugin(plugins: Path) -> None:
    """The folder keeps the repository's layout, so relative paths hold in both."""
    folder = plugins / PLUGIN_NAME
    shutil.rmtree(folder, ignore_errors=True)
    for name in _FOLDERS:
        shutil.copytree(
            ROOT / name,
            folder / name,
            ignore=shutil.ignore_patterns("__pycache__", ".*", "*.checkpoint"),
        )
    for name in _FILES:
        shutil.copy(ROOT / name, folder)
    (folder / "__init__.py").write_text(
        'from .orient_detect_plugin import classFactory\n\n__all__ = ["classFactory"]\n'
    )


def write_zip(folder: Path = ROOT / "dist") -> Path:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    with TemporaryDirectory() as scratch:
        assemble_plugin(Path(scratch))
        # QGIS takes the plugin's name from what comes before the first dot.
        stem = folder / f"{PLUGIN_NAME}.{metadata['general']['version']}"
        return Path(shutil.make_archive(str(stem), "zip", scratch, PLUGIN_NAME))

"""Put the plugin together as QGIS wants it: one package with metadata.txt at its top."""

import shutil
from pathlib import Path

from .environments import ROOT

PLUGIN_NAME = "orient_detect_qgis"


def assemble_plugin(plugins: Path) -> None:
    """The folder keeps the repository's layout, so relative paths hold in both."""
    folder = plugins / PLUGIN_NAME
    shutil.rmtree(folder, ignore_errors=True)
    for name in ("orient_detect_plugin", "resources/icons"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("metadata.txt", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    (folder / "__init__.py").write_text("from .orient_detect_plugin import classFactory\n")

"""The zip against the plugin repository's rules, and the wheel outside the checkout."""

import configparser
import json
import os
import subprocess
import sys
import zipfile

import geopandas
import pytest

from devtools.environments import ROOT
from devtools.plugin_folder import PLUGIN_NAME, write_zip

REQUIRED = (
    "name qgisMinimumVersion description about version author email repository tracker homepage"
)


def run(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], capture_output=True, text=True, **options
    )


@pytest.fixture(scope="module")
def zip_path(tmp_path_factory):
    return write_zip(tmp_path_factory.mktemp("dist"))


@pytest.fixture(scope="module")
def unpacked(zip_path):
    with zipfile.ZipFile(zip_path) as archive:
        archive.extractall(zip_path.parent)
    return zip_path.parent / PLUGIN_NAME


def test_the_zip_meets_the_repository_s_rules(zip_path, unpacked):
    with zipfile.ZipFile(zip_path) as archive:
        names = archive.namelist()
    assert zip_path.stat().st_size <= 25e6
    assert {name.split("/")[0] for name in names} == {PLUGIN_NAME}
    assert not [n for n in names if "/." in n or n.endswith((".pyc", ".so", ".dll", ".exe", ".sh"))]
    metadata = configparser.ConfigParser()
    metadata.read(unpacked / "metadata.txt", encoding="utf-8")
    assert all(metadata["general"][key] for key in REQUIRED.split())
    for name in (metadata["general"]["icon"], "LICENSE", "__init__.py"):
        assert (unpacked / name).is_file()
    models = list(unpacked.glob("resources/models/*.onnx"))
    assert [path.stat().st_size <= 11e6 for path in models] == [True, True]


def test_bandit_and_detect_secrets_find_nothing(unpacked):
    bandit = run("bandit", "--recursive", "--severity-level=medium", "--quiet", unpacked)
    assert bandit.returncode == 0, bandit.stdout
    secrets = run(
        "detect_secrets", "scan", "--all-files", "--no-verify", ".", cwd=unpacked, check=True
    )
    assert json.loads(secrets.stdout)["results"] == {}


def test_every_qt_name_in_the_plugin_exists_in_qt_6(tmp_path):
    """mypy reads the plugin with PyQt6's own stubs in the place of ``qgis.PyQt``."""
    stubs = tmp_path / "qgis" / "PyQt"
    stubs.mkdir(parents=True)
    for folder in (stubs, stubs.parent):
        (folder / "__init__.pyi").touch()
    for module in ("QtCore", "QtGui", "QtNetwork", "QtWidgets"):
        (stubs / f"{module}.pyi").write_text(f"from PyQt6.{module} import *\n")
    with (stubs / "QtWidgets.pyi").open("a") as stub:  # QGIS keeps it there in Qt 6
        stub.write("from PyQt6.QtGui import QAction as QAction\n")
    (tmp_path / "old.py").write_text("from qgis.PyQt.QtCore import Qt\nQt.AlignLeft\n")
    options = [
        "--config-file=",
        "--ignore-missing-imports",
        "--check-untyped-defs",
        f"--cache-dir={tmp_path}/cache",
    ]
    said = run("mypy", *options, ROOT / "orient_detect_plugin", "old.py", cwd=tmp_path).stdout
    (missing,) = [line for line in said.splitlines() if "[attr-defined]" in line]
    assert "AlignLeft" in missing


def test_the_wheel_detects_outside_the_checkout(scene_path, found, tmp_path):
    site = tmp_path / "site"
    run("pip", "install", "--quiet", "--no-deps", "--target", site, ROOT, check=True)
    away = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}, "check": True}
    assert str(site) in run("pydoc", "orient_detect.model_file", **away).stdout
    run("orient_detect", "detect", scene_path, "-o", "boxes.gpkg", **away)
    assert len(geopandas.read_file(tmp_path / "boxes.gpkg")) == len(found)
    assert (site / "orient_detect_training" / "scoring" / "report.html").is_file()

"""``python dev.py demo`` with no screen, which runs the plugin in the whole QGIS application."""

import os
import re
import subprocess
import sys

import cv2
import geopandas

from devtools.environments import ROOT


def demo(*arguments):
    no_screen = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    return subprocess.run(
        [sys.executable, ROOT / "dev.py", "demo", *arguments],
        env={**no_screen, "QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        text=True,
        timeout=600,
    )


def test_the_demo_saves_its_results_and_prints_the_counts_last(found):
    result = demo()
    assert result.returncode == 0, result.stdout + result.stderr
    said = dict(re.findall(r"^(\w+): (.*)$", result.stdout, re.MULTILINE))
    counts = found["class"].value_counts()
    assert "drawn" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("Counts: ")
    assert set(said["Counts"].split(", ")) == {f"{name} {count}" for name, count in counts.items()}
    assert len(geopandas.read_file(said["Shapefile"])) == len(found)
    assert cv2.imread(said["Screenshot"]).std() > 20


def test_the_demo_fails_plainly_on_a_file_that_is_no_raster():
    result = demo(ROOT / "LICENSE")
    assert result.returncode == 1
    assert "cannot open" in result.stdout

"""The plugin's name and icon."""

from pathlib import Path

TITLE = "Orient Detect"
ICON = Path(__file__).parents[1] / "resources" / "icons" / "orient_detect.svg"

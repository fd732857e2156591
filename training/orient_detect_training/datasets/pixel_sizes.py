"""The ground pixel sizes of a dataset's images."""

import csv
import math
from pathlib import Path

from orient_detect.errors import LabelError

from .files import read_text


def read_pixel_sizes(path: Path) -> dict[str, float | None]:
    """A CSV table with the columns ``name`` and ``gsd_m``."""
    table = csv.DictReader(read_text(path).splitlines(), restval="")
    if not {"name", "gsd_m"} <= set(table.fieldnames or ()):
        raise LabelError(f"{path} needs the comma-separated columns name and gsd_m; add them.")
    return {row["name"].strip(): pixel_size(row["gsd_m"]) for row in table}


def pixel_size(text: str) -> float | None:
    """DOTA writes 'null', 'None' or 0 where the pixel size is unknown."""
    try:
        metres = float(text.replace(",", "."))
    except ValueError:
        return None
    return metres if 0.001 < metres < math.inf else None

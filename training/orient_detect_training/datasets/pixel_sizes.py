"""The ground pixel sizes of a dataset's images."""

import csv
import math
from pathlib import Path

from orient_detect.errors import LabelError

from .files import read_text

_UNKNOWN = {"", "null", "none", "nan", "n/a"}


def read_pixel_sizes(path: Path) -> dict[str, float | None]:
    """A CSV table with the columns ``name`` and ``gsd_m``."""
    lines = read_text(path).splitlines()
    try:
        table = csv.DictReader(lines, dialect=csv.Sniffer().sniff(lines[0], ",;\t"), restval="")
        table.fieldnames = [column.strip().lower() for column in table.fieldnames or ()]
        return {row["name"].strip(): pixel_size(row["gsd_m"]) for row in table}
    except (csv.Error, IndexError, KeyError):
        raise LabelError(
            f"The first line of {path} must name the columns name and gsd_m."
        ) from None
    except ValueError:
        raise LabelError(
            f"The pixel size on line {table.line_num} of {path} is not a number; give it in metres."
        ) from None


def pixel_size(text: str) -> float | None:
    """DOTA writes 'null', 'None' or next to 0 where the pixel size is unknown."""
    metres = 0 if text.strip().lower() in _UNKNOWN else float(text.replace(",", "."))
    return metres if 0.001 < metres < math.inf else None

"""Read a DOTA folder: ``images/`` beside ``labelTxt/``, with one text file an image."""

import csv
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orient_detect.boxes import Floats
from orient_detect.errors import LabelError

from .labels import Dataset, LabelledImage, fitted_boxes

_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp"}
_FEWEST_LABELS = 10


class LabelFile(NamedTuple):
    boxes: Floats
    names: list[str]
    difficult: list[bool]
    gsd_m: float | None


def read_dota(folder: Path, pixel_sizes: Mapping[str, float | None] | None = None) -> Dataset:
    """`pixel_sizes` gives metres a pixel by image name, for label files that state none."""
    paths = sorted(
        path
        for path in folder.glob("images/[!.]*")  # macOS leaves hidden twins in archives
        if path.suffix.lower() in _IMAGE_SUFFIXES
    )
    if not paths:
        raise LabelError(f"{folder} has no images; it needs the folders images and labelTxt.")
    files = [read_label_file(folder / "labelTxt" / f"{path.stem}.txt") for path in paths]
    usable = sum(file.difficult.count(False) for file in files)
    if usable < _FEWEST_LABELS:
        raise LabelError(
            f"{folder} has {usable} usable labels; training needs at least {_FEWEST_LABELS}."
        )
    classes = tuple(sorted({name for file in files for name in file.names}))
    images = [
        LabelledImage(
            path,
            file.boxes,
            np.array([classes.index(name) for name in file.names], np.int64),
            np.array(file.difficult, bool),
            file.gsd_m or (pixel_sizes or {}).get(path.stem),
        )
        for path, file in zip(paths, files, strict=True)
    ]
    return Dataset(classes, images)


def read_label_file(path: Path) -> LabelFile:
    outlines, names, difficult, gsd_m = [], [], [], None
    for number, line in enumerate(_lines(path), start=1):
        header, _, value = line.strip().lower().partition(":")
        if header == "gsd":
            gsd_m = _pixel_size(value)
        elif header not in ("", "imagesource"):
            try:
                outline, name, is_difficult = _label(line)
            except ValueError:
                raise LabelError(
                    f"Line {number} of {path} is not a DOTA label; "
                    "write it as 'x1 y1 x2 y2 x3 y3 x4 y4 class difficult'."
                ) from None
            outlines.append(outline)
            names.append(name)
            difficult.append(is_difficult)
    boxes = fitted_boxes(outlines)
    has_no_area = boxes[:, 3] == 0
    return LabelFile(boxes, names, (has_no_area | np.array(difficult, bool)).tolist(), gsd_m)


def read_pixel_sizes(path: Path) -> dict[str, float | None]:
    """A CSV table with the columns ``name`` and ``gsd_m``."""
    table = csv.DictReader(_lines(path), restval="")
    if not {"name", "gsd_m"} <= set(table.fieldnames or ()):
        raise LabelError(f"{path} needs the comma-separated columns name and gsd_m; add them.")
    return {row["name"]: _pixel_size(row["gsd_m"]) for row in table}


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except FileNotFoundError:
        raise LabelError(f"{path} is missing; add it, empty if there is nothing in it.") from None
    except UnicodeDecodeError:
        raise LabelError(f"{path} is not UTF-8 text; save it as UTF-8.") from None


def _label(line: str) -> tuple[Floats, str, bool]:
    fields = line.split()
    outline = np.array(fields[:8], float).reshape(4, 2)
    name, difficult = fields[8:] if len(fields) != 9 else (fields[8], "0")
    if not np.isfinite(outline).all():
        raise ValueError(line)
    return outline, name.casefold(), int(difficult) != 0


def _pixel_size(text: str) -> float | None:
    """DOTA writes 'null', 'None' or 0 where the pixel size is unknown."""
    try:
        metres = float(text)
    except ValueError:
        return None
    return metres if 0.001 < metres < math.inf else None

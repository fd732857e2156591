"""DOTA: ``images/`` beside ``labelTxt/``, with one text file an image."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .files import broken_label, images_in, read_text
from .labels import Label, LabelFile
from .pixel_sizes import pixel_size

_LABEL_FOLDERS = ("labelTxt", "labelTxt-v1.0/labelTxt", "labelTxt-v1.0")


def dota_files(folder: Path, for_training: bool) -> Iterator[LabelFile] | None:
    for root in (folder, folder / ("train" if for_training else "val")):
        for labels in (root / name for name in _LABEL_FOLDERS):
            if labels.is_dir():
                images = images_in(root, "images/**/*")  # the archives unpack to images/images
                return (_read(image, labels / f"{image.stem}.txt") for image in images)
    return None


def _read(image: Path, path: Path) -> LabelFile:
    labels, gsd_m = [], None
    for number, line in enumerate(map(str.strip, read_text(path).splitlines()), start=1):
        header, _, value = line.lower().partition(":")
        try:
            if header == "gsd":
                gsd_m = pixel_size(value)
            elif line and header != "imagesource":
                labels.append(_label(line))
        except ValueError:
            form = "gsd:metres" if header == "gsd" else "x1 y1 x2 y2 x3 y3 x4 y4 class difficult"
            raise broken_label(path, number, f"write it as '{form}'") from None
    return LabelFile(image, labels, gsd_m)


def _label(line: str) -> Label:
    fields = re.split(r",?\s+", line)
    outline = np.asarray_chkfinite(fields[:8], float).reshape(4, 2)
    name, difficult = fields[8:] if len(fields) != 9 else (fields[8], "0")
    return Label(outline, name.strip('"'), float(difficult) != 0)

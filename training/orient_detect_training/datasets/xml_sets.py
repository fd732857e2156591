"""HRSC2016 and DIOR-R: one XML file an image."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from lxml import etree

from orient_detect.boxes import corners
from orient_detect.errors import LabelError

from .files import broken_label, images_in, read_text
from .labels import Label, LabelFile

_DIOR_CORNERS = ("left_top", "right_top", "right_bottom", "left_bottom")


def hrsc_files(folder: Path, for_training: bool) -> Iterator[LabelFile] | None:
    """Every ship is of the one class 'ship', as in both papers."""
    split = folder / "ImageSets" / ("trainval.txt" if for_training else "test.txt")
    for root in (folder, folder / ("Train" if for_training else "Test"), folder / "FullDataSet"):
        if (root / "AllImages").is_dir():
            images = images_in(root / "AllImages")
            if split.exists():
                names = set(read_text(split).split())
                images = [image for image in images if image.stem in names]
            return (_read_hrsc(i, root / "Annotations" / f"{i.stem}.xml") for i in images)
    return None


def dior_files(folder: Path, for_training: bool) -> Iterator[LabelFile] | None:
    labels = folder / "Annotations" / "Oriented Bounding Boxes"
    if not labels.is_dir():
        labels = folder / "Annotations"
    for name in ("JPEGImages-trainval" if for_training else "JPEGImages-test", "JPEGImages"):
        if (folder / name).is_dir():
            return (_read_dior(i, labels / f"{i.stem}.xml") for i in images_in(folder / name))
    return None


def _read_hrsc(image: Path, path: Path) -> LabelFile:
    labels = []
    for ship in _parsed(path).iter("HRSC_Object"):
        box = [_number(ship, f"mbox_{part}", path) for part in ("cx", "cy", "w", "h", "ang")]
        labels.append(Label(corners(np.array([box]))[0], "ship", _is_difficult(ship)))
    return LabelFile(image, labels)


def _read_dior(image: Path, path: Path) -> LabelFile:
    labels = []
    for each in _parsed(path).iter("object"):
        outline = [
            [_number(each, f"robndbox/{axis}_{corner}", path) for axis in "xy"]
            for corner in _DIOR_CORNERS
        ]
        labels.append(Label(np.array(outline), _text(each, "name", path), _is_difficult(each)))
    return LabelFile(image, labels)


def _parsed(path: Path) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    try:
        return etree.fromstring(path.read_bytes(), parser)
    except OSError as error:
        raise LabelError(f"{path} cannot be read ({error.strerror}); add or mend it.") from error
    except etree.XMLSyntaxError as error:
        raise broken_label(path, error.lineno or 1, "make the file well-formed XML") from error


def _text(parent: etree._Element, tag: str, path: Path) -> str:
    element = parent.find(tag)
    if element is None or len(element) or not (element.text or "").strip():
        line = (parent if element is None else element).sourceline
        raise broken_label(path, line, f"give <{tag}> a plain value, with no entities")
    return str(element.text)


def _number(parent: etree._Element, tag: str, path: Path) -> float:
    try:
        value = float(_text(parent, tag, path))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise broken_label(path, parent.find(tag).sourceline, f"give <{tag}> a number")
    return value


def _is_difficult(element: etree._Element) -> bool:
    return (element.findtext("difficult") or "").strip() not in ("", "0")

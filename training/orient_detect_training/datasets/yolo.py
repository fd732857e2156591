"""YOLO-OBB: ``images/`` mirrored by ``labels/``, and usually a YAML file of class names."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from orient_detect.errors import LabelError

from .files import broken_label, image_size, images_in, read_text
from .labels import Label, LabelFile

_FURTHEST_SHARE = 3  # a coordinate beyond this is in pixels, not a share of the image


def yolo_files(given: Path, for_training: bool) -> Iterator[LabelFile] | None:
    if config := _config_in(given):
        settings = _settings(config)
        splits = ("train",) if for_training else ("val", "test", "train")
        entries: Any = next((settings[split] for split in splits if settings.get(split)), [])
        images = [
            image
            for entry in (entries if isinstance(entries, list) else [entries])
            for image in _listed_images(config, str(settings.get("path") or "."), str(entry))
        ]
    elif (given / "labels").is_dir():  # one split's folder, or a dataset with no YAML file
        config = _config_in(given.resolve().parent)
        settings = _settings(config) if config else {}
        if not config and (given / "classes.txt").exists():
            settings["names"] = read_text(given / "classes.txt").splitlines()
        split = given / "images" / ("train" if for_training else "val")
        images = images_in(split if split.is_dir() else given / "images", "**/*")
    else:
        return None
    names = settings.get("names") or {}
    numbered = enumerate(names) if isinstance(names, list) else names.items()
    by_number = {str(number): str(name) for number, name in numbered}
    return (_read(image, by_number) for image in images)


def _config_in(given: Path) -> Path | None:
    found = [given] if given.is_file() else sorted(given.glob("[!.]*.y*ml"))
    configs = [path for path in found if "names" in _settings(path)]
    if len(configs) > 1:
        raise LabelError(f"{given} has several dataset files; give one, such as {configs[0]}.")
    return configs[0] if configs else None


def _settings(config: Path) -> dict[str, Any]:
    try:
        # Every value stays text: YAML would read a class named 'no' as false.
        settings = yaml.load(read_text(config), yaml.BaseLoader)  # nosec B506 (builds no object)
    except yaml.YAMLError as error:
        raise LabelError(f"{config} is not valid YAML ({' '.join(str(error).split())}).") from error
    return settings if isinstance(settings, dict) else {}


def _listed_images(config: Path, root: str, entry: str) -> list[Path]:
    """`root` often names another machine's folder, and exports often put '../' before `entry`."""
    entry, home = entry.replace("\\", "/"), config.parent
    for place in (home / entry.removeprefix("../"), home / root / entry, home / entry):
        if place.is_dir():
            return images_in(place, "**/*")
        if place.is_file():
            lines = map(str.strip, read_text(place).splitlines())
            return [place.parent / line for line in lines if line]
    raise LabelError(f"{config} lists {entry}, which does not exist; mend the path.")


def _read(image: Path, names: Mapping[str, str]) -> LabelFile:
    """An image with no label file is background, as the format has it."""
    before, has_images, after = f"/{image.as_posix()}".rpartition("/images/")
    path = Path(f"{before}/labels/{after}"[1:] if has_images else image).with_suffix(".txt")
    lines = read_text(path).splitlines() if path.exists() else []
    size, labels = image_size(image), []
    for number, fields in enumerate(map(str.split, lines), start=1):
        if not fields:
            continue
        try:
            shares = np.asarray_chkfinite(fields[1:], float).reshape(4, 2)
            name = f"{float(fields[0]):g}"
        except ValueError:
            raise broken_label(path, number, "write it as 'class x1 y1 ... x4 y4'") from None
        if np.abs(shares).max() > _FURTHEST_SHARE:
            raise broken_label(path, number, "give corners as shares of the image, from 0 to 1")
        if names and name not in names:
            raise broken_label(path, number, f"add class {name} to the dataset's names")
        labels.append(Label(shares * size, names[name] if names else name))
    return LabelFile(image, labels)

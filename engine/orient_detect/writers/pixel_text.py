"""Folders of text files in an image's own pixels: DOTA Task 1 and YOLO-OBB."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import OutputError
from ..map_boxes import MapBoxes
from ..tiles import Rect
from ..whole_file import check_output, staged


class ImageBoxes(NamedTuple):
    name: str
    boxes: MapBoxes  # with corners in the image's pixels
    extent: Rect


def check_text_output(folder: Path, kind: str, images: Sequence[str], *, overwrite: bool) -> None:
    if folder.is_file():
        raise OutputError(
            f"{folder} is a file, and these results need a folder; choose another name."
        )
    check_output(folder, overwrite=overwrite or not any(_files_in(folder, kind, images)))
    name, count = Counter(_word(Path(image).stem) for image in images).most_common(1)[0]
    if count > 1:
        raise OutputError(
            f"These files cannot tell {count} images named {name} apart; rename them."
        )


def write_text(
    images: Sequence[ImageBoxes], classes: Sequence[str], folder: Path, kind: str
) -> None:
    folder = folder.resolve()
    with staged(folder if folder.exists() else folder.parent) as scratch:
        target = scratch if folder.exists() else scratch / folder.name
        target.mkdir(exist_ok=True)
        (_write_dota if kind == "dota" else _write_yolo)(images, classes, target)
        for old in list(_files_in(folder, kind, [image.name for image in images])):
            old.unlink()


def _files_in(folder: Path, kind: str, images: Sequence[str]) -> Iterator[Path]:
    """The files of an earlier result, which a new one replaces."""
    if kind == "dota":
        return folder.glob("Task1_*.txt")
    names = ["data.yaml", *(f"labels/{Path(image).stem}.txt" for image in images)]
    return (folder / name for name in names if (folder / name).exists())


def _write_dota(images: Sequence[ImageBoxes], classes: Sequence[str], folder: Path) -> None:
    with ExitStack() as stack:
        files = {
            word: stack.enter_context((folder / f"Task1_{word}.txt").open("w", encoding="utf-8"))
            for word in set(map(_word, classes))
        }
        by_class = {name: files[_word(name)] for name in classes}
        for source, (corners, fields), _ in images:
            image, points = _word(Path(source).stem), corners.reshape(-1, 8).round(5)
            for name, score, row in zip(fields["class"], fields["score"], points, strict=True):
                print(image, score, *row.tolist(), file=by_class[name])


def _write_yolo(images: Sequence[ImageBoxes], classes: Sequence[str], folder: Path) -> None:
    (folder / "labels").mkdir()
    names = json.dumps(list(classes), ensure_ascii=False)  # JSON is YAML too
    (folder / "data.yaml").write_text(f"train: images\nval: images\nnames: {names}\n", "utf-8")
    for source, (corners, fields), extent in images:
        # The format has no room for a corner outside the image.
        shares = np.clip(corners / extent[2:], 0, 1).reshape(-1, 8)
        rows = np.column_stack([[classes.index(name) for name in fields["class"]], shares])
        np.savetxt(folder / "labels" / f"{Path(source).stem}.txt", rows, "%d" + " %.7f" * 8)


def _word(text: str) -> str:
    """DOTA's columns are separated by spaces, and a class is part of a file's name."""
    return "".join("_" if char.isspace() or char in '/\\:*?"<>|' else char for char in text)

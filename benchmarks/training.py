"""Pixels trained on each second, against Ultralytics training YOLO11n-obb on the same images."""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from orient_detect.cores import core_count
from orient_detect_training.datasets import read_dataset
from orient_detect_training.datasets.labels import Dataset
from orient_detect_training.job import TrainingJob
from orient_detect_training.sources import DatasetFolder

from .support.peer import PEER
from .support.timing import print_row, ratios, spread

_SIDE, _BATCH, _IMAGES, _WARM_STEPS = 512, 4, 120, 5


class _EnoughError(Exception):
    """Ends the peer's training after one epoch, before it validates."""


def write_as_yolo(dataset: Dataset, folder: Path) -> Path:
    for name in ("images", "labels"):
        (folder / name).mkdir()
    # With a class missing, we would also run the parent, which is work that the peer does not do.
    of_each = {label: image for image in dataset.images for label in image.labels[image.teachable]}
    for image in [*of_each.values(), *dataset.images[:: len(dataset.images) // _IMAGES or 1]]:
        (folder / "images" / image.path.name).write_bytes(image.path.read_bytes())
        outlines = np.clip(image.outlines / image.size, 0, 1).reshape(-1, 8)
        rows = np.column_stack([image.labels, outlines])[image.teachable]
        np.savetxt(folder / "labels" / f"{image.path.stem}.txt", rows, "%g")
    description = folder / "data.yaml"
    description.write_text(f"train: images\nval: images\nnames: {list(dataset.classes)}\n")
    return description


def megapixels_a_second(step_ends: list[float]) -> float:
    return float(_BATCH * _SIDE**2 / 1e6 / np.diff(step_ends)[_WARM_STEPS:].mean())


def ours(data: Path) -> float:
    torch.set_num_threads(core_count())
    choices: dict[str, Any] = {
        "crop": _SIDE,
        "batch": _BATCH,
        "recipe": "default",
        "overwrite": True,
    }
    job = TrainingJob(
        DatasetFolder(data), data.with_name("ours.onnx"), "vodet", epochs=1, **choices
    )
    return megapixels_a_second([time.perf_counter() for _ in job.run()][:-1])


def peer(data: Path) -> float:
    from ultralytics import YOLO, utils

    (utils.USER_CONFIG_DIR / "Arial.ttf").touch()  # or it downloads one, for plots that are off

    def enough(_trainer: object) -> None:
        raise _EnoughError

    model, step_ends = YOLO("yolo11n-obb.yaml"), list[float]()
    # Left to itself it keeps one core free, which would halve its speed on two.
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(core_count()))
    model.add_callback("on_train_batch_end", lambda _: step_ends.append(time.perf_counter()))
    model.add_callback("on_train_epoch_end", enough)
    try:
        model.train(
            data=data, imgsz=_SIDE, batch=_BATCH, project=data.parent, plots=False, pretrained=False
        )
    except _EnoughError:
        return megapixels_a_second(step_ends)
    raise AssertionError("the peer did not train")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a dataset of {_SIDE} px images")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        data = write_as_yolo(read_dataset(options.data, for_training=True), Path(folder))
        theirs, own = zip(*((peer(data), ours(data)) for _ in range(options.rounds)), strict=True)
    print_row("trainer", "megapixels a second", f"against {PEER}", is_heading=True)
    print_row(f"Ultralytics, {PEER}", spread(theirs), "")
    print_row("vodet-light", spread(own), spread(ratios(own, theirs), "x"))


if __name__ == "__main__":
    main()

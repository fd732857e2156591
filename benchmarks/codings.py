"""Compare the angle codings on the same backbone, crops and number of steps."""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from orient_detect.cores import core_count
from orient_detect.model_file import open_model
from orient_detect.networks.angle_codings import MultiGrained, angle_coding
from orient_detect.runners import chosen_device
from orient_detect.settings import DEFAULT_CONFIDENCE, Settings
from orient_detect_training.datasets import read_dataset
from orient_detect_training.job import TrainingJob
from orient_detect_training.scoring import score_dataset
from orient_detect_training.scoring.evaluation import Evaluation
from orient_detect_training.scoring.metrics import angle_errors
from orient_detect_training.sources import DatasetFolder

CONTENDERS: dict[str, dict[str, Any]] = {
    "VODet's vector": {"arch": "vodet-light"},
    **{
        coding: {"arch": "mgar-light", "angle_coding": coding}
        for coding in ("mgar:5", "mgar-per-bin:5", "regression", "csl", "dcl-gray:64")
    },
    "VODet's vector, paper recipe": {"arch": "vodet-light", "recipe": "paper"},
    "mgar:5, paper recipe": {"arch": "mgar-light", "recipe": "paper"},
}
COLUMNS = "coding", "steps", "AP50", "AP75", "AP50:95", "median angle error", "a whole bin out"
_ENOUGH_LABELS = 100


def contest(options: argparse.Namespace, name: str) -> list[str]:
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder:
        output = Path(folder) / "contender.onnx"
        budget = {"epochs": options.epochs, "crop": options.crop, "batch": options.batch}
        steps = sum(
            1
            for _ in TrainingJob(
                DatasetFolder(options.data), output, **budget, **CONTENDERS[name]
            ).run()
        )
        model = open_model(output)
        evaluation, summary = score_dataset(
            model, read_dataset(options.val, for_training=False), Settings()
        )
    # A short run learns next to nothing of the rare classes, so they would only add noise.
    common = [row for row in summary["classes"].values() if row["labels"] >= _ENOUGH_LABELS]
    scores = (np.mean([row[key] for row in common]) for key in ("ap50", "ap75", "ap50_95"))
    errors = errors_of_long_objects(evaluation)
    coding, bin_out = model.card.angle_coding and angle_coding(model.card.angle_coding), "-"
    if isinstance(coding, MultiGrained) and coding.bins > 1:
        bin_out = f"{np.mean(np.abs(errors / coding.bin_width - 1) < 0.25):.1%}"
    return [name, str(steps), *(f"{s:.1f}" for s in scores), f"{np.median(errors):.1f}°", bin_out]


def errors_of_long_objects(evaluation: Evaluation) -> Any:
    """The overlap asked for is low, or a box that is a bin out would not count as a match."""
    rankings = evaluation.rankings(0.2).values()
    rows = np.concatenate([r.rows[r.hits & (r.scores >= DEFAULT_CONFIDENCE)] for r in rankings])
    truth = evaluation.truth.boxes[evaluation.in_class.targets[rows]]
    return angle_errors(evaluation, rows[truth[:, 2] > 2 * truth[:, 3]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the dataset to train on")
    parser.add_argument("--val", type=Path, required=True, help="the dataset to score on")
    parser.add_argument("--epochs", type=float, default=0.6)
    parser.add_argument("--crop", type=int, default=256)
    parser.add_argument("--batch", type=int, default=8)
    options = parser.parse_args()
    at_once = core_count() if chosen_device("auto") == "cpu" else 1
    print("|", " | ".join(COLUMNS), "|\n|" + "---|" * len(COLUMNS))
    with ProcessPoolExecutor(at_once, multiprocessing.get_context("spawn")) as pool:
        for row in pool.map(partial(contest, options), CONTENDERS):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()

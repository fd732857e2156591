"""Train a large network on a dataset, then go on training a light VODet with that as its teacher.

It needs orient-detect[train], and an NVIDIA GPU with about 16 cores to feed it. The large network
is not kept, and a stopped run starts again.
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import torch

from orient_detect.model_file import open_model
from orient_detect.networks.weights import load_detector
from orient_detect.runners import chosen_device, open_runner
from orient_detect.whole_file import check_output
from orient_detect_training.mining import with_hard_background
from orient_detect_training.recipe import Budget
from orient_detect_training.sources import DatasetFolder
from orient_detect_training.team import Team
from orient_detect_training.trainer import Trainer

from ..calibrated_model import write_calibrated
from .large import LargeLearner, large_network
from .pupil import Pupil
from .runs import LARGE_RECIPE, PUPIL_RECIPE, compile_on_gpu, spend_budget

_MINUTES = click.FloatRange(0, min_open=True)


@click.command(help=__doc__)
@click.argument("parent_path", metavar="MODEL")
@click.option("--data", required=True, type=Path, help="The dataset that MODEL learned from.")
@click.option("--pixel-sizes", type=Path, help="As for train.")
@click.option("--large-minutes", required=True, type=_MINUTES, help="For the large network.")
@click.option("--minutes", required=True, type=_MINUTES, help="For the light one.")
@click.option("--seed", default=0)
@click.option("-o", "--output", required=True, type=Path)
@click.option("--overwrite", is_flag=True)
def main(
    parent_path: str,
    data: Path,
    pixel_sizes: Path | None,
    large_minutes: float,
    minutes: float,
    seed: int,
    output: Path,
    *,
    overwrite: bool,
) -> None:
    check_output(output, overwrite=overwrite)
    parent, team = open_model(parent_path), Team(torch.device(chosen_device("auto")))
    card = parent.card
    with TemporaryDirectory() as scratch:
        split = DatasetFolder(data, None, pixel_sizes).for_training(card, seed, Path(scratch))
    if card.architecture != "vodet-light" or not set(split.taught.classes) <= set(card.classes):
        raise click.UsageError(f"{parent_path} must be a vodet-light that learned from {data}.")
    runner = open_runner(parent, team.device.type)
    taught = with_hard_background(split.taught.led_by(card.classes), runner, card, team)
    torch.manual_seed(seed)

    large = large_network(len(card.classes), pretrained=True)
    teacher = LargeLearner(large, LARGE_RECIPE, team)
    compile_on_gpu(large, teacher.averaged)
    trainer = Trainer(taught, card, LARGE_RECIPE, Budget(large_minutes), team, seed)
    large_record = spend_budget(trainer, teacher, "The large network")

    light = load_detector(parent)
    pupil = Pupil(light, PUPIL_RECIPE, team, teacher.averaged)
    compile_on_gpu(light)
    trainer = Trainer(taught, card, PUPIL_RECIPE, Budget(minutes), team, seed + 1)
    training = spend_budget(trainer, pupil, "The light network") | {
        "recipe": "distilled",
        "seed": seed,
        "teacher": large_record,
        "before": card.training,
    }
    card = replace(card, name=output.stem, parent=card.name, thresholds={}, training=training)
    write_calibrated(pupil.averaged, card, split, parent, output)


if __name__ == "__main__":
    main()

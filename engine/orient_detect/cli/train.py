"""``orient-detect train``."""

from pathlib import Path
from typing import Any

import click

from . import options
from .labels import chosen_labels, label_options

_POSITIVE = click.FloatRange(min=0, min_open=True)


@click.command(context_settings={"show_default": True})
@label_options
@click.option("-o", "--output", required=True, type=Path, metavar="MODEL", help="The .onnx file.")
@click.option("--from", "parent", metavar="MODEL", help="Go on from vodet, mgar or a model file.")
@click.option(
    "--arch",
    metavar="NAME",
    help="vodet-light (the default), vodet-paper, mgar-light, mgar-mobilenetv2 or mgar-paper.",
)
@click.option("--minutes", type=_POSITIVE, help="Time to train: 3 to fine-tune, and otherwise 10.")
@click.option("--epochs", type=_POSITIVE, help="Passes over the images.")
@click.option("--val", type=options.EXISTING, help="Validate on this, and withhold no scenes.")
@click.option(
    "--recipe",
    type=click.Choice(["default", "fine-tune", "long", "polish", "paper"]),
    help="Unless given, fine-tune for a model and few or partial labels, and otherwise default.",
)
@click.option(
    "--angle-coding",
    metavar="NAME",
    help="For MGAR: mgar-per-bin:C (the default, with C=5), mgar:C, regression, "
    "csl, dcl-binary:C or dcl-gray:C.",
)
@click.option("--crop", type=click.IntRange(64, 2048), metavar="PX", help="The side of a crop.")
@click.option("--batch", type=click.IntRange(min=1), metavar="N", help="Crops a step and process.")
@click.option(
    "--pixel-sizes",
    type=options.EXISTING,
    help="A CSV table with the columns name and gsd_m, for labels that give no pixel size.",
)
@click.option("--credit", default="", help="For the card: whose data this is.")
@click.option("--terms", default="", help="For the card: how the model may be used.")
@options.report
@options.device
@click.option("--seed", type=click.IntRange(min=0), default=0)
@options.overwrite
def train(**choices: Any) -> None:
    """Train a model. If it is interrupted, the same command resumes it."""
    with options.training_packages():
        from orient_detect_training.job import TrainingJob
        from orient_detect_training.scoring.tables import aligned
    from ..model_file import open_model
    from .progress import console, progress_display

    with chosen_labels(choices) as labels, progress_display() as show:
        job, mean_loss = TrainingJob(labels, **choices), None
        for share, seconds_left, loss, scores in job.run():
            mean_loss = loss if mean_loss is None else 0.98 * mean_loss + 0.02 * loss
            show(share, f"Training, loss {mean_loss:.3f}", seconds_left)
            if scores and "ap50" in scores:
                console.print("AP50 {ap50} and AP75 {ap75} on {scored_on}".format_map(scores))
    if mean_loss is not None:  # under torchrun, only the leader speaks
        compared = open_model(job.output).card.scores["comparison"]
        if len(compared["table"]) > 1:
            click.echo(aligned(compared["table"]))
        click.echo(f"{compared['sentence']}\nWrote {job.output}")

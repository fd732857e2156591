"""``orient-detect train``."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from ..errors import ModelError

_DEFAULT_MINUTES = 10
_POSITIVE = click.FloatRange(min=0, min_open=True)


@click.command()
@click.option(
    "--data",
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A DOTA folder, with images/ and labelTxt/.",
)
@click.option("-o", "--output", required=True, type=Path, metavar="MODEL", help="The .onnx file.")
@click.option("--from", "parent", metavar="MODEL", help="Go on from a starter model or a file.")
@click.option("--arch", metavar="NAME", help="Start from ImageNet.  [default: vodet-light]")
@click.option("--minutes", type=_POSITIVE, help=f"Time to train.  [default: {_DEFAULT_MINUTES}]")
@click.option("--epochs", type=_POSITIVE, help="Passes over the images, instead of a time.")
@click.option(
    "--pixel-sizes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A CSV table with the columns name and gsd_m, for labels with no gsd line.",
)
@click.option("--credit", default="", help="For the card: whose data this is.")
@click.option("--terms", default="", help="For the card: how the model may be used.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or mps.")
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
def train(arch: str | None, minutes: float | None, epochs: float | None, **choices: Any) -> None:
    """Train a model. If it is interrupted, the same command resumes it."""
    if arch and choices["parent"]:
        raise click.UsageError("A model brings its own architecture; give --from or --arch.")
    if minutes and epochs:
        raise click.UsageError("Give --minutes or --epochs, not both.")
    if not find_spec("torch"):
        raise ModelError("Training needs torch; install orient-detect[train].")
    from orient_detect_training.job import TrainingJob
    from orient_detect_training.recipe import Budget

    from .progress import console, progress_display

    budget = Budget(epochs=epochs) if epochs else Budget(minutes or _DEFAULT_MINUTES)
    job = TrainingJob(budget=budget, architecture=arch or "vodet-light", **choices)
    mean_loss = None
    with progress_display() as show:
        for share, loss, scores in job.run():
            mean_loss = loss if mean_loss is None else 0.98 * mean_loss + 0.02 * loss
            show(share, f"loss {mean_loss:.3f}")
            if scores:
                console.print(f"Withheld scenes: AP50 {scores['ap50']}, AP75 {scores['ap75']}")
    if mean_loss is not None:  # under torchrun, only the leader speaks
        click.echo(f"Wrote {job.output}")

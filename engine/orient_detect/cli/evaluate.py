"""``orient-detect evaluate``."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from ..settings import DEFAULT_CONFIDENCE, Settings
from . import options
from .labels import chosen_labels, label_options


@click.command(context_settings={"show_default": True})
@label_options
@options.model
@click.option("--conf", default=DEFAULT_CONFIDENCE, metavar="P", help="The threshold for counts.")
@options.scales
@options.thorough
@options.device
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@options.report
@options.overwrite
def evaluate(
    model: str,
    device: str,
    as_json: bool,
    report: Path | None,
    overwrite: bool,
    **choices: Any,
) -> None:
    """Score a model on labelled images."""
    with options.training_packages():
        from orient_detect_training.scoring import score_dataset
        from orient_detect_training.scoring.report import write_report
        from orient_detect_training.scoring.tables import aligned, class_table, headline
    from ..model_file import open_model
    from ..raster.own_pixels import own_pixels
    from ..whole_file import check_output
    from .progress import progress_display

    settings = Settings(
        choices.pop("conf"), scales=choices.pop("scales"), thorough=choices.pop("thorough")
    )
    opened = open_model(model)
    if report:
        check_output(report, overwrite=overwrite)
    with (
        chosen_labels(choices) as labels,
        TemporaryDirectory() as scratch,
        progress_display() as show,
    ):
        dataset = labels.for_scoring(opened.card, Path(scratch))
        evaluation, summary = score_dataset(
            opened, dataset, settings, device, lambda share: show(share, "Evaluating"), own_pixels
        )
        if report:
            write_report(evaluation, summary, opened.card, report)
    if as_json:
        click.echo(json.dumps(summary, indent=2))
    else:
        click.echo(f"{aligned(class_table(summary))}\n\n{aligned(headline(summary))}")

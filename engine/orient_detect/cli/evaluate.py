"""``orient-detect evaluate``."""

import json
from pathlib import Path
from typing import Any

import click

from ..settings import DEFAULT_CONFIDENCE, Settings
from . import options


@click.command(context_settings={"show_default": True})
@options.data
@options.model
@click.option("--conf", default=DEFAULT_CONFIDENCE, metavar="P", help="The threshold for counts.")
@options.scales
@options.device
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--report", type=Path, metavar="FILE", help="Also write a report as one HTML file.")
@options.overwrite
def evaluate(
    data: Path,
    model: str,
    device: str,
    as_json: bool,
    report: Path | None,
    overwrite: bool,
    **choices: Any,
) -> None:
    """Score a model on labelled images."""
    with options.training_packages():
        from orient_detect_training.scoring import score_model
        from orient_detect_training.scoring.report import write_report
        from orient_detect_training.scoring.tables import class_table, headline
    from ..model_file import open_model
    from ..raster.own_pixels import own_pixels
    from ..whole_file import check_output
    from .progress import progress_display

    settings, opened = Settings(**choices), open_model(model)
    if report:
        check_output(report, overwrite=overwrite)
    with progress_display() as show:
        evaluation, summary = score_model(
            opened, data, settings, device, lambda share: show(share, "Evaluating"), own_pixels
        )
    if report:
        write_report(evaluation, summary, opened.card, report)
    if as_json:
        click.echo(json.dumps(summary, indent=2))
    else:
        click.echo(f"{_aligned(class_table(summary))}\n\n{_aligned(headline(summary))}")


def _aligned(rows: list[list[str]]) -> str:
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([r[0].ljust(first), *map(str.rjust, r[1:], rest)]) for r in rows)

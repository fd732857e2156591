"""``orient-detect count``."""

from pathlib import Path

import click

from ..settings import DEFAULT_CONFIDENCE
from . import options


@click.command(context_settings={"show_default": True})
@click.argument("boxes", type=options.EXISTING)
@click.option("--zones", required=True, type=options.EXISTING, help="A polygon layer.")
@click.option(
    "-o",
    "--output",
    required=True,
    type=Path,
    metavar="OUT",
    help="A .gpkg, .geojson or .csv file.",
)
@click.option(
    "--conf", default=DEFAULT_CONFIDENCE, metavar="P", help="The lowest score that counts."
)
@options.overwrite
def count(boxes: Path, zones: Path, output: Path, conf: float, overwrite: bool) -> None:
    """Count the boxes of each class in each zone, with their density."""
    from ..writers.vector import check_counts_output, write_vector
    from ..zones import count as count_in_zones

    check_counts_output(output, overwrite=overwrite)
    table = count_in_zones(boxes, zones, conf=conf)
    write_vector([table], output)
    click.echo(f"Wrote {len(table)} zones to {output}")

"""``orient-detect detect``."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from ..settings import DEFAULT_CONFIDENCE, DEFAULT_TILE, Settings
from . import options


@click.command(context_settings={"show_default": True})
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o", "--output", required=True, type=Path, metavar="OUT", help="A .gpkg or .shp file."
)
@options.model
@click.option("--conf", default=DEFAULT_CONFIDENCE, metavar="P", help="The lowest score to keep.")
@click.option(
    "--classes", type=options.listed(str.strip), metavar="A,B", help="The classes to keep."
)
@click.option("--gsd", type=float, metavar="METRES", help="The ground pixel size to run at.")
@click.option(
    "--bbox", type=float, nargs=4, metavar="XMIN YMIN XMAX YMAX", help="In the raster's CRS."
)
@click.option(
    "--bands", type=options.listed(int), metavar="3,2,1", help="Red, green and blue, or one band."
)
@click.option("--tile", default=DEFAULT_TILE, metavar="PX", help="The side of a tile.")
@options.scales
@options.device
@click.option(
    "--format",
    "as_dota",
    type=click.Choice(["dota"]),
    help="Write a folder of Task1_<class>.txt files, in pixels.",
)
@options.overwrite
def detect(
    inputs: tuple[str, ...],
    output: Path,
    model: str,
    bbox: tuple[float, ...] | None,
    device: str,
    as_dota: str | None,
    overwrite: bool,
    **choices: Any,
) -> None:
    """Find objects in rasters, folders of them, or addresses that GDAL opens."""
    from .. import writers
    from ..model_file import open_model
    from ..raster.inputs import listed_rasters
    from ..runners import open_runner
    from ..survey import survey
    from .progress import progress_display

    settings, rasters = Settings(**choices), listed_rasters(inputs)
    if as_dota:
        writers.check_dota_output(output, rasters, overwrite=overwrite)
    else:
        writers.check_vector_output(output, overwrite=overwrite)
    opened = open_model(model)
    with progress_display() as show:
        findings = survey(
            rasters,
            open_runner(opened, device),
            opened.card,
            settings,
            bbox=bbox,
            in_pixels=bool(as_dota),
            progress=lambda share: show(share, "Detecting"),
        )
    if as_dota:
        writers.write_dota(findings, opened.card.classes, output)
    else:
        writers.write_vector(findings, output)

    counts = Counter(name for finding in findings for name in finding.boxes.fields["class"])
    click.echo(f"Wrote {counts.total()} boxes to {output}")
    for name, count in counts.most_common():
        click.echo(f"{count:8}  {name}")

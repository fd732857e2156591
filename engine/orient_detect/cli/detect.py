"""``orient-detect detect``."""

import math
from collections import Counter
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import click

from ..settings import DEFAULT_CONFIDENCE, Settings
from . import options


@click.command(context_settings={"show_default": True})
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    required=True,
    type=Path,
    metavar="OUT",
    help="A .gpkg, .shp, .geojson, .kml or .csv file, or a folder with --format.",
)
@options.model
@click.option("--conf", default=DEFAULT_CONFIDENCE, metavar="P", help="The lowest score to keep.")
@click.option(
    "--classes", type=options.listed(str.strip), metavar="A,B", help="The classes to keep."
)
@click.option("--min-length", default=0.0, metavar="METRES", help="The shortest box to keep.")
@click.option("--max-length", default=math.inf, metavar="METRES", help="The longest box to keep.")
@click.option("--gsd", type=float, metavar="METRES", help="The ground pixel size to run at.")
@click.option(
    "--bbox", type=float, nargs=4, metavar="XMIN YMIN XMAX YMAX", help="In the raster's CRS."
)
@click.option("--aoi", type=options.EXISTING, help="Search only in this layer's polygons.")
@options.bands
@click.option("--tile", type=int, metavar="PX", help="The side of a tile.")
@options.scales
@options.thorough
@options.device
@click.option("--scheduler", metavar="ADDRESS", help="Search the tiles on this Dask cluster.")
@click.option(
    "--format",
    "text_format",
    type=click.Choice(["dota", "yolo"]),
    help="Write a folder of DOTA Task 1 or YOLO-OBB text files, in each image's pixels.",
)
@options.overwrite
def detect(
    inputs: tuple[str, ...],
    output: Path,
    model: str,
    bbox: tuple[float, ...] | None,
    aoi: Path | None,
    device: str,
    scheduler: str | None,
    text_format: str | None,
    overwrite: bool,
    **choices: Any,
) -> None:
    """Find objects in rasters, folders of them, or addresses that GDAL opens.

    If it is interrupted, the same command resumes it.
    """
    from ..area import rectangle
    from ..model_file import open_model
    from ..raster.inputs import listed_rasters
    from ..survey import Survey
    from ..writers import pixel_text, vector
    from .progress import progress_display

    settings, rasters = Settings(**choices), listed_rasters(inputs)
    if text_format:
        names = [raster.name for raster in rasters]
        pixel_text.check_text_output(output, text_format, names, overwrite=overwrite)
    else:
        vector.check_vector_output(output, overwrite=overwrite)
    survey = Survey(
        open_model(model), settings, device, scheduler=scheduler, in_pixels=bool(text_format)
    )
    if bbox:
        survey.bbox = rectangle(bbox)
    if aoi:
        from ..polygons import read_area

        survey.aoi = read_area(aoi)
    if not text_format:  # pandas takes a third of a second to load, and is needed only at the end
        Thread(target=import_module, args=["orient_detect.table"]).start()
    with progress_display() as show:
        findings = survey.findings(rasters, lambda share: show(share, "Detecting"))
    if text_format:
        images = [pixel_text.ImageBoxes(each.name, each.boxes, each.extent) for each in findings]
        pixel_text.write_text(images, survey.model.card.classes, output, text_format)
    else:
        from ..table import as_tables

        vector.write_vector(as_tables(findings, vector.ROWS_AT_ONCE), output)
    survey.finish()

    counts = Counter(name for finding in findings for name in finding.boxes.fields["class"])
    click.echo(f"Wrote {counts.total()} boxes to {output}")
    for name, count in counts.most_common():
        click.echo(f"{count:8}  {name}")

"""Run a model over several rasters and gather what it finds."""

import logging
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import shapely
from pyproj import CRS

from .card import Card
from .errors import SettingError
from .map_boxes import MapBoxes
from .run import OutsideRasterError, Run, open_run
from .runners import Runner
from .settings import Settings

log = logging.getLogger("orient_detect")


class Finding(NamedTuple):
    """Everything found in one raster."""

    name: str
    boxes: MapBoxes
    crs: CRS | None


def survey(
    rasters: Sequence[str],
    runner: Runner,
    card: Card,
    settings: Settings,
    *,
    bbox: Sequence[float] | None = None,
    in_pixels: bool = False,
    progress: Callable[[float], None] | None = None,
) -> list[Finding]:
    """With `in_pixels`, corners are in each file's own pixels and not on the map."""
    area = None if bbox is None else _rectangle(bbox)
    findings = []
    for index, address in enumerate(rasters):
        try:
            with open_run(address, runner, card, settings, area) as run:
                parts = []
                for boxes, share in run.steps():
                    parts.append(boxes)
                    if progress:
                        progress((index + share) / len(rasters))
                findings.append(_finding(run, MapBoxes.joined(parts), in_pixels))
        except OutsideRasterError as error:
            if len(rasters) == 1:
                raise
            outside = error
    if not findings:
        raise OutsideRasterError("The area lies outside every raster; move it.") from outside
    return findings


def _finding(run: Run, boxes: MapBoxes, in_pixels: bool) -> Finding:
    source = run.source
    if not run.had_data:
        log.warning("%s has only nodata pixels in the area searched.", source.name)
    if in_pixels:
        return Finding(
            source.name, boxes._replace(corners=source.stored_pixels(boxes.corners)), None
        )
    return Finding(source.name, boxes, source.crs)


def _rectangle(bbox: Sequence[float]) -> shapely.Polygon:
    if len(bbox) != 4 or not (
        all(map(math.isfinite, bbox)) and bbox[0] < bbox[2] and bbox[1] < bbox[3]
    ):
        raise SettingError("The bounding box is not a rectangle; give XMIN YMIN XMAX YMAX.")
    return shapely.box(*bbox)

"""Findings as GeoDataFrames, all in the first raster's CRS."""

from collections.abc import Iterator, Sequence

import geopandas
import numpy as np
import shapely
from pyproj import CRS, Transformer

from .area import reprojected
from .errors import RasterError
from .map_boxes import MapBoxes
from .survey import Finding
from .zones import RUNS_KEY


def as_tables(findings: Sequence[Finding], rows: int) -> Iterator[geopandas.GeoDataFrame]:
    """In parts of at most `rows`, because a million shapes at once take a lot of memory."""
    crs = findings[0].crs
    boxes = MapBoxes.joined([_in_crs(finding, crs) for finding in findings])
    runs = [
        f.record | {"area": reprojected(shapely.from_wkt(f.record["area"]), f.crs, crs).wkt}
        for f in findings
    ]
    for corners, fields in boxes.in_parts(rows):
        table = geopandas.GeoDataFrame(fields, geometry=shapely.polygons(corners), crs=crs)
        table.attrs[RUNS_KEY] = runs
        yield table


def _in_crs(finding: Finding, crs: CRS | None) -> MapBoxes:
    if finding.crs == crs:
        return finding.boxes
    if finding.crs is None or crs is None:
        raise RasterError(
            f"{finding.name} cannot share a layer with the rasters before it, as only some have a "
            "coordinate system; run them apart."
        )
    transformer = Transformer.from_crs(finding.crs, crs, always_xy=True)
    x, y = transformer.transform(*np.moveaxis(finding.boxes.corners, -1, 0))
    return finding.boxes._replace(corners=np.stack([x, y], axis=-1))

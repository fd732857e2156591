"""Findings as one GeoDataFrame."""

from collections.abc import Sequence

import geopandas
import numpy as np
import shapely
from pyproj import CRS, Transformer

from .errors import RasterError
from .map_boxes import MapBoxes
from .survey import Finding


def as_table(findings: Sequence[Finding]) -> geopandas.GeoDataFrame:
    """In the first raster's CRS."""
    crs = findings[0].crs
    corners, fields = MapBoxes.joined([_in_crs(finding, crs) for finding in findings])
    return geopandas.GeoDataFrame(fields, geometry=shapely.polygons(corners), crs=crs)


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

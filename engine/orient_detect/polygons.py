"""Read a user's polygon layer: an area of interest, zones or boxes."""

import os
from typing import Any, TypeAlias

import geopandas
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj import CRS

from .boxes import Floats
from .errors import SettingError

Polygons: TypeAlias = str | os.PathLike[str] | geopandas.GeoDataFrame


def read_polygons(given: Polygons) -> geopandas.GeoDataFrame:
    """Mended where they cross themselves. A row with no shape gets an empty one."""
    name = "The table" if isinstance(given, geopandas.GeoDataFrame) else os.fspath(given)
    try:
        table = (
            given.copy()
            if isinstance(given, geopandas.GeoDataFrame)
            else geopandas.read_file(given, layer=0)
        )
    except (DataLayerError, DataSourceError) as error:
        raise SettingError(
            f"{name} is missing or is not a vector layer; give a polygon layer."
        ) from error
    if not isinstance(table, geopandas.GeoDataFrame) or (
        not table.geom_type.dropna().str.endswith(("Polygon", "Collection")).all()
    ):
        raise SettingError(f"{name} holds other things than polygons; give a polygon layer.")
    shapes = table.geometry.fillna(shapely.Polygon()).force_2d()
    return table.set_geometry(shapes.make_valid(method="structure", keep_collapsed=False))


def read_area(given: Polygons) -> tuple[shapely.Geometry, CRS | None]:
    table = read_polygons(given)
    area = table.union_all()
    if area.is_empty:
        raise SettingError("The area of interest has no polygons; draw at least one.")
    return area, table.crs


def fitted_corners(shapes: Any) -> Floats:
    """(n, 4, 2) corners of the smallest rectangle around each shape, which must have an area."""
    corners: Floats = shapely.get_coordinates(shapely.oriented_envelope(shapes)).reshape(-1, 5, 2)
    return corners[:, :4]

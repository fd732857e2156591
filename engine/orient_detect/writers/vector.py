"""Layers: GeoPackage, Shapefile, GeoJSON, KML and CSV."""

import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import shapely

from ..errors import OutputError
from ..whole_file import check_output, staged

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

ROWS_AT_ONCE = 100_000

_OPTIONS: dict[str, dict[str, Any]] = {
    ".gpkg": {"driver": "GPKG"},
    ".shp": {"driver": "ESRI Shapefile", "encoding": "UTF-8", "RESIZE": "YES"},
    ".geojson": {"driver": "GeoJSON", "RFC7946": "YES", "COORDINATE_PRECISION": 8},
    ".kml": {"driver": "KML", "dataset_options": {"NameField": "class"}},
    ".csv": {},
}
_MOST_TEXT_ROWS = 500_000  # GeoJSON and KML are written in one piece
# Left from an older Shapefile, these would misplace the new one or hide its features.
_STALE_SIDECARS = (".prj", ".qpj", ".qix", ".sbn", ".sbx")
_FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


def check_vector_output(path: Path, *, overwrite: bool) -> None:
    if path.suffix not in _OPTIONS:
        raise OutputError(f"The format of {path} is unknown; end it with {', '.join(_OPTIONS)}.")
    check_output(path, overwrite=overwrite)
    if path.is_dir():
        raise OutputError(f"{path} is a folder; choose another name.")
    if path.with_name(f"{path.name}-wal").exists():
        raise OutputError(f"{path} is open in another program; close it or choose another name.")


def check_counts_output(path: Path, *, overwrite: bool) -> None:
    if path.suffix == ".shp":
        raise OutputError("A Shapefile would cut the columns' names short; write a GeoPackage.")
    check_vector_output(path, overwrite=overwrite)


def write_vector(tables: Iterable["GeoDataFrame"], path: Path) -> None:
    """`tables` are the parts of one layer."""
    from pyogrio.errors import DataLayerError, DataSourceError

    if path.suffix in (".geojson", ".kml"):
        tables = [_in_one_piece(tables, path)]
    with staged(path.parent) as scratch, _shapefile_limit(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        try:
            for part, table in enumerate(tables):
                write = _write_csv if path.suffix == ".csv" else _write_layer
                write(table, scratch / path.name, append=part > 0)
        except (DataLayerError, DataSourceError) as error:
            raise OutputError(
                f"{path} could not be written, as the disk is full or a Shapefile would pass 2 GB; "
                "free some space or write a GeoPackage."
            ) from error
        for suffix in _STALE_SIDECARS if path.suffix == ".shp" else ():
            path.with_suffix(suffix).unlink(missing_ok=True)


@contextmanager
def _shapefile_limit() -> Iterator[None]:
    """Set for all of GDAL, since a layer's own option is lost on appending."""
    from pyogrio import get_gdal_config_option, set_gdal_config_options

    before = get_gdal_config_option("SHAPE_2GB_LIMIT")
    set_gdal_config_options({"SHAPE_2GB_LIMIT": True})
    try:
        yield
    finally:
        set_gdal_config_options({"SHAPE_2GB_LIMIT": before})


def _write_layer(table: "GeoDataFrame", path: Path, *, append: bool) -> None:
    options = dict(_OPTIONS[path.suffix])
    if table.empty:
        options["geometry_type"] = "Polygon"
    if path.suffix == ".gpkg":
        options["layer_metadata"] = {key: json.dumps(value) for key, value in table.attrs.items()}
    table.to_file(path, mode="a" if append else "w", index=False, **options)


def _in_one_piece(tables: Iterable["GeoDataFrame"], path: Path) -> "GeoDataFrame":
    import pandas

    parts: list[GeoDataFrame] = []
    for table in tables:
        if not (table.crs and table.crs.geodetic_crs):
            raise OutputError(
                f"{path} needs longitude and latitude, and the imagery is not placed on the earth; "
                "write a GeoPackage."
            )
        parts.append(table.to_crs("EPSG:4326"))
        if sum(map(len, parts)) > _MOST_TEXT_ROWS:
            raise OutputError(f"{path} may hold {_MOST_TEXT_ROWS:,} rows; write a GeoPackage.")
    return pandas.concat(parts)


def _write_csv(table: "GeoDataFrame", path: Path, *, append: bool) -> None:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    axes, shapes = ("x", "y"), table.geometry
    # The centres come first: in degrees, that of a box across 180° would be at Greenwich.
    points = table.set_geometry(shapely.centroid(shapes.to_numpy()), crs=table.crs).geometry
    if table.crs and table.crs.geodetic_crs:
        axes = "longitude", "latitude"
        shapes, points = shapes.to_crs("EPSG:4326"), points.to_crs("EPSG:4326")
    centres = shapely.bounds(points.to_numpy())[:, :2].round(8)
    rows = table.drop(columns=table.geometry.name).replace(_FORMULA_START, "'", regex=True)
    rows.columns = rows.columns.str.replace(_FORMULA_START, "'", regex=True)
    rows = rows.assign(
        **dict(zip(axes, centres.T, strict=True)), wkt=shapes.to_wkt(rounding_precision=8)
    )
    # The byte order mark tells Excel that this is UTF-8.
    rows.to_csv(
        path, mode="a", header=not append, index=False, encoding="utf-8" if append else "utf-8-sig"
    )

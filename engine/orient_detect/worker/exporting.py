"""The ``export`` and ``count`` requests. They read copies that the plugin made of its layers."""

from contextlib import closing
from pathlib import Path

import numpy as np
from geopandas import GeoDataFrame

from ..map_boxes import MapBoxes, measured
from ..polygons import fitted_corners, read_polygons
from ..raster.ground import Ground
from ..raster.source import open_source
from ..writers.pixel_text import ImageBoxes, check_text_output, write_text
from ..writers.vector import check_counts_output, check_vector_output, write_vector
from ..zones import RUNS_KEY, counted_boxes, counts_in_zones, runs_of
from .channel import Message, Request
from .pictures import raster_file


def export(request: Request) -> Message:
    message = request.message
    table, path, kind = read_polygons(message["boxes"]), Path(message["path"]), message["format"]
    if not kind:
        _measure_edited(table)
        check_vector_output(path, overwrite=True)  # the save dialog has asked
        table.attrs[RUNS_KEY] = message["runs"]
        write_vector([table], path)
        return {}
    table = table[~table.is_empty]
    fields = table[["class", "score"]].fillna({"class": "unnamed", "score": 1})
    with closing(open_source(raster_file(message["file"]))) as source:
        corners = source.stored_pixels(fitted_corners(table.geometry.to_numpy()))
        boxes = MapBoxes(corners, {name: column.to_numpy() for name, column in fields.items()})
        check_text_output(path, kind, [source.name], overwrite=True)
        image = ImageBoxes(source.name, boxes, source.stored_extent)
    write_text([image], sorted(set(fields["class"])), path, kind)
    return {}


def _measure_edited(table: GeoDataFrame) -> None:
    """A box that was drawn or reshaped with QGIS's tools has no measures, or those of its past."""
    is_edited = (table["status"] != "detected") & ~table.is_empty
    if table.crs and is_edited.any():
        edited = table[is_edited]
        length, width, bearing = measured(
            fitted_corners(edited.geometry.to_numpy()), Ground(table.crs)
        )
        bearing[edited["bearing"].isna() & edited["length_m"].notna()] = np.nan  # a round object
        table.loc[is_edited, ["length_m", "width_m", "bearing"]] = np.column_stack(
            [length, width, bearing]
        )


def count(request: Request) -> Message:
    """`runs` are the records, or the file that may hold them."""
    message = request.message
    path, runs = Path(message["path"]), message["runs"]
    check_counts_output(path, overwrite=True)
    boxes = counted_boxes(message["boxes"], message.get("threshold", 0))
    if isinstance(runs, str):
        runs = runs_of(runs) if Path(runs).suffix == ".gpkg" else []
    write_vector([counts_in_zones(boxes, read_polygons(message["zones"]), runs)], path)
    return {}

"""Put each layer's labels and areas on the rasters that they belong to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas
import shapely
from affine import Affine
from geopandas import GeoDataFrame

from orient_detect.area import reprojected, searched_part
from orient_detect.raster.picture import Picture, transformed

from .layers import LabelLayer, Skipped


class Area(NamedTuple):
    shape: shapely.Geometry
    classes: frozenset[str]


@dataclass
class Placed:
    """What lies on one raster, in its CRS."""

    boxes: Any  # a table of shape, name, is_rejected, layer and id
    areas: list[Area]


def placed(
    layers: Sequence[LabelLayer], pictures: Sequence[Picture], skipped: Skipped
) -> list[Placed]:
    tables: list[list[Any]] = [[] for _ in pictures]
    areas: list[list[Area]] = [[] for _ in pictures]
    names = [picture.name for picture in pictures]
    for layer in layers:
        boxes, reviewed = layer.boxes(skipped), layer.reviewed_areas()
        labelled = frozenset(boxes["name"]) - {""}
        is_used, is_taught = np.zeros((2, len(boxes)), bool)
        is_label = (boxes["status"] != "shown").to_numpy()
        if reviewed is not None and layer.raster is None:
            strays = reviewed[reviewed["source"].notna() & ~reviewed["source"].isin(names)]
            for source, rows in strays.groupby("source"):
                skipped.note(layer.title, f"areas reviewed on {source}, not here", rows.index)
        for place, picture in enumerate(pictures):
            if layer.raster not in (None, place):
                continue
            footprint = searched_part(picture, None)
            own, marked_now = _areas_on(picture, footprint, layer, reviewed, labelled)
            shapes = _shapes_on(picture, boxes)
            centres = shapely.centroid(shapes)
            is_on = shapely.contains(footprint, centres)
            if layer.raster is None:  # two dates of one place each keep their own boxes
                is_on &= ~boxes["source"].isin(set(names) - {picture.name}).to_numpy()
            is_used |= is_on
            is_on &= is_label | shapely.contains(marked_now, centres)
            is_taught |= is_on
            columns = {
                "shape": shapes,
                "name": boxes["name"].to_numpy(),
                "is_rejected": (boxes["status"] == "rejected").to_numpy(),
                "layer": layer.title,
                "id": boxes.index,
            }
            tables[place].append(pandas.DataFrame(columns)[is_on])
            areas[place] += own
        skipped.note(layer.title, "off the imagery", boxes.index[~is_used])
        skipped.note(
            layer.title, "detections that are not reviewed", boxes.index[is_used & ~is_taught]
        )
    none = pandas.DataFrame(columns=["shape", "name", "is_rejected", "layer", "id"])
    return [
        Placed(pandas.concat(parts or [none], ignore_index=True).astype({"is_rejected": bool}), own)
        for parts, own in zip(tables, areas, strict=True)
    ]


def _areas_on(
    picture: Picture,
    footprint: shapely.Geometry,
    layer: LabelLayer,
    reviewed: GeoDataFrame | None,
    labelled: frozenset[str],
) -> tuple[list[Area], shapely.Geometry]:
    """The areas, and the ground of those that were not marked in the dock.

    Naming such an area accepts the detections that show in it, as marking one does.
    """
    if reviewed is None:
        return [Area(footprint, labelled)], footprint
    if layer.raster is None:
        reviewed = reviewed[reviewed["source"].isna() | (reviewed["source"] == picture.name)]
    shapes = shapely.intersection(shapely.make_valid(_shapes_on(picture, reviewed)), footprint)
    areas = [
        Area(shape, classes or labelled)
        for shape, classes in zip(shapes, reviewed["classes"], strict=True)
        if shape.area
    ]
    marked_now = shapely.union_all(shapes[reviewed["source"].isna().to_numpy()])
    shapely.prepare(marked_now)
    return areas, marked_now


def _shapes_on(picture: Picture, table: GeoDataFrame) -> Any:
    shapes = reprojected(table.geometry.to_numpy(), table.crs, picture.crs).copy()
    shapes[~np.isfinite(shapely.area(shapes))] = shapely.Polygon()  # beyond the projection
    # Without georeferencing, QGIS counts rows downwards from 0 and the command line upwards.
    rows = shapely.get_coordinates(shapes)[:, 1]
    if not picture.crs and len(rows) and abs(picture.to_map.e) == 1 and not picture.to_map.f:
        return transformed(Affine.scale(1, np.sign(np.median(rows) * picture.to_map.e)), shapes)
    return shapes

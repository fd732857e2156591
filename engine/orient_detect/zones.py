"""Counts and densities by class for a layer of zones."""

import json
import os
from collections.abc import Sequence
from typing import Any

import geopandas
import numpy as np
import pyogrio
import shapely
from defusedxml import ElementTree

from .area import reprojected
from .errors import SettingError
from .polygons import Polygons, read_polygons
from .raster.ground import Ground
from .settings import DEFAULT_CONFIDENCE

RUNS_KEY = "orient_detect_runs"


def count(
    boxes: Polygons, zones: Polygons, *, conf: float = DEFAULT_CONFIDENCE
) -> geopandas.GeoDataFrame:
    """The zones, with how many boxes of each class are centred in each.

    A box counts if it is accepted or drawn, or detected with a score of at least `conf`. The new
    columns are ``area_ha``, ``n_total``, and ``n_<class>`` and ``per_ha_<class>`` for each class.
    Where the boxes record the area that was searched, ``searched_pct`` says how much of each zone
    that is, and densities are per hectare searched.
    """
    return counts_in_zones(counted_boxes(boxes, conf), read_polygons(zones), runs_of(boxes))


def counted_boxes(boxes: Polygons, conf: float) -> geopandas.GeoDataFrame:
    table = read_polygons(boxes)
    if "class" not in table:
        raise SettingError("The boxes have no field named class; give a layer of detections.")
    if {"status", "score"} <= set(table.columns):
        table = table[counting(table, conf)]
    return table


def counting(boxes: geopandas.GeoDataFrame, conf: float) -> Any:
    is_sure = (boxes["status"] == "detected") & (boxes["score"] >= conf)
    return is_sure | boxes["status"].isin(["accepted", "drawn"]) | boxes["status"].isna()


def counts_in_zones(
    boxes: geopandas.GeoDataFrame, zones: geopandas.GeoDataFrame, runs: Sequence[dict[str, Any]]
) -> geopandas.GeoDataFrame:
    """`runs` are the records of the runs that found the boxes, if they are known."""
    if not (boxes.crs and zones.crs):
        raise SettingError("The boxes or the zones have no coordinate system; assign one.")
    shapes = reprojected(zones.geometry.to_numpy(), zones.crs, boxes.crs).copy()
    shapes[~np.isfinite(shapely.area(shapes))] = shapely.Polygon()  # beyond the boxes' projection
    centres = shapely.centroid(boxes.geometry.to_numpy())
    zone_rows, box_rows = shapely.STRtree(centres).query(shapes, predicate="contains")
    hectares = Ground(zones.crs).hectares(zones.geometry.to_numpy())
    columns: dict[str, Any] = {"area_ha": hectares.round(4)}
    if runs:
        searched = shapely.from_wkt([run["area"] for run in runs if run.get("is_finished", True)])
        covered = shapely.intersection(shapes, shapely.union_all(searched))
        shares = _ratio(shapely.area(covered), shapely.area(shapes))
        columns["searched_pct"], hectares = np.round(100 * shares, 1), hectares * shares
    columns["n_total"] = np.bincount(zone_rows, minlength=len(zones))
    # GeoPackage's column names ignore case, and so do classes.
    names = boxes["class"].fillna("unnamed").astype(str).str.strip().str.casefold().to_numpy()
    for name in sorted(set(names)):
        counts = np.bincount(zone_rows[names[box_rows] == name], minlength=len(zones))
        columns[f"n_{name}"], columns[f"per_ha_{name}"] = counts, _ratio(counts, hectares).round(3)
    return zones.assign(**columns)


def _ratio(amounts: Any, wholes: Any) -> Any:
    return np.divide(amounts, wholes, out=np.full(len(wholes), np.nan), where=wholes > 0)


def runs_of(boxes: Polygons) -> list[dict[str, Any]]:
    if isinstance(boxes, geopandas.GeoDataFrame):
        return list(boxes.attrs.get(RUNS_KEY, []))
    metadata = pyogrio.read_info(os.fspath(boxes), 0)["layer_metadata"] or {}
    # The dock keeps its records in the history of QGIS's own layer metadata.
    in_qgis = ElementTree.fromstring(metadata.get("GPKG_METADATA_ITEM_1", "<none/>"))
    history = [item.text or "" for item in in_qgis.iterfind("history")]
    in_history = [json.loads(text) for text in history if text.startswith('{"time"')]
    return in_history or list(json.loads(metadata.get(RUNS_KEY, "[]")))

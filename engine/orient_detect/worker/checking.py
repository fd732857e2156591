"""The ``cells`` and ``estimate`` requests, which check a count."""

import numpy as np
import pyogrio
import shapely

from ..count_check import corrected_total, drawn_cells
from ..zones import counting
from .channel import Message, Request
from .earlier_boxes import reviewed_ground


def cells(request: Request) -> Message:
    """Ground that is already reviewed is known, so no cell is drawn there."""
    message = request.message
    path, name = message["boxes_file"], message["class"]
    table = pyogrio.read_dataframe(path, "detections", columns=["class", "score", "status"])
    table = table[(table["class"] == name) & (table["status"] != "rejected")]
    table = table[shapely.area(table.geometry.to_numpy()) > 0]
    shapes, counts = table.geometry.to_numpy(), counting(table, message["threshold"]).to_numpy()
    centres = shapely.get_coordinates(shapely.centroid(shapes))
    searched = shapely.union_all(shapely.from_wkt(message["searched"]))
    (reviewed,) = reviewed_ground(path, [name])
    length = 2 * np.median(shapely.minimum_bounding_radius(shapes)) if len(shapes) else 0
    sample = drawn_cells(
        searched.difference(reviewed),
        centres[counts],
        centres[~counts],
        length,
        np.random.default_rng(),
    )
    return {
        "counted": int(shapely.intersects_xy(searched, centres[counts]).sum()),
        "total_odds": sample.total_odds,
        "cells": [cell._asdict() | {"shape": cell.shape.wkt} for cell in sample.cells],
    }


def estimate(request: Request) -> Message:
    message = request.message
    return corrected_total(message["counted"], message["total_odds"], message["checked"])._asdict()

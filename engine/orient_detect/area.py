"""The ground to search."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely
from pyproj import CRS, Transformer

from .errors import OutsideRasterError, SettingError
from .raster.picture import Picture, transformed
from .tiles import Rect

_FULL_ENOUGH = 0.9
_SMALLEST_RECT = 512
_POINTS_AROUND = 128  # straight edges bend in another projection


def rectangle(bbox: Sequence[float]) -> shapely.Polygon:
    is_finite = len(bbox) == 4 and all(map(math.isfinite, bbox))
    if not (is_finite and bbox[0] < bbox[2] and bbox[1] < bbox[3]):
        raise SettingError("The bounding box is not a rectangle; give XMIN YMIN XMAX YMAX.")
    return shapely.box(*bbox)


def reprojected(shapes: Any, old: CRS | None, new: CRS | None) -> Any:
    """One shape, or an array of them."""
    if not old or not new or old == new:
        return shapes
    dense = shapely.segmentize(shapes, np.fmax(shapely.length(shapes) / _POINTS_AROUND, 1e-9))
    move = Transformer.from_crs(old, new, always_xy=True).transform
    return shapely.transform(dense, move, interleaved=False)


def searched_part(picture: Picture, area: shapely.Geometry | None) -> shapely.Geometry:
    """What the picture covers of `area`, on the map."""
    covered = shapely.union_all(
        [shapely.box(*r.within(picture.extent)) for r in picture.coverage()]
    )
    part = transformed(picture.to_map, covered)
    if area is not None:
        is_on_map = np.isfinite(area.bounds).all()
        part = part.intersection(shapely.make_valid(area)) if is_on_map else shapely.Polygon()
    if part.area == 0:
        raise OutsideRasterError(f"The area lies outside {picture.name}; move it onto the image.")
    return part


def covering_rects(shape: shapely.Geometry) -> Iterator[Rect]:
    """Rectangles that fit a shape in pixels closely, so a river costs no more than itself."""
    for part in shapely.get_parts(shape):
        if part.area == 0:
            continue
        rect = Rect.bounding(np.reshape(part.bounds, (2, 2)))
        if part.area > _FULL_ENOUGH * rect.area or max(rect.width, rect.height) <= _SMALLEST_RECT:
            yield rect
            continue
        x, y = rect.left + rect.width // 2, rect.top + rect.height // 2
        halves = [rect._replace(right=x), rect._replace(left=x)]
        if rect.height > rect.width:
            halves = [rect._replace(bottom=y), rect._replace(top=y)]
        for half in halves:
            yield from covering_rects(part.intersection(shapely.box(*half)))

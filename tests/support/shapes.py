"""Geometry by shapely, as a second opinion on ours."""

import numpy as np
import rasterio
import shapely
from hypothesis import strategies as st

from devtools.drawn_scene import CRS, TRANSFORM
from orient_detect.boxes import corners

BOUNDARY_DEGREES = (0, 0.1, 45, 89.9, 90, 90.1, 135, 179.9)

degrees = st.sampled_from(BOUNDARY_DEGREES) | st.floats(0, 179.99)
_sides = st.sampled_from([10.0, 20.0]) | st.floats(2, 60)
_places = st.sampled_from([0.0, 10.0]) | st.floats(-30, 30)
boxes = st.tuples(_places, _places, _sides, _sides, degrees.map(np.radians)).map(
    lambda box: np.array([box])
)


def polygons(rows):
    return shapely.polygons(corners(np.asarray(rows, float)))


def exact_iou(a, b):
    # Snapping to a grid keeps GEOS right where edges all but coincide.
    shared = shapely.area(shapely.intersection(a, b, grid_size=1e-7))
    return shared / (shapely.area(a) + shapely.area(b) - shared)


def best_matches(wanted, found):
    """For each wanted polygon, its best overlap with a found one, and which that is."""
    overlaps = exact_iou(np.asarray(wanted)[:, None], np.asarray(found)[None])
    return overlaps.max(axis=1), overlaps.argmax(axis=1)


def share_found(wanted, found, least_iou=0.5):
    return np.mean(best_matches(wanted, found)[0] >= least_iou) if len(found) else 0


def on_map(pixel_polygons, transform=TRANSFORM):
    return shapely.transform(pixel_polygons, lambda xy: np.column_stack(transform @ tuple(xy.T)))


def write_raster(
    path, pixels, *, colorinterp=None, colormap=None, descriptions=None, mask=None, **profile
):
    count, height, width = pixels.shape
    profile = {"driver": "GTiff", "crs": CRS, "transform": TRANSFORM, **profile}
    size = {"count": count, "height": height, "width": width, "dtype": pixels.dtype}
    with rasterio.open(path, "w", **size, **profile) as raster:
        if colorinterp:
            raster.colorinterp = [rasterio.enums.ColorInterp[name] for name in colorinterp]
        raster.write(pixels)
        if descriptions:
            raster.descriptions = descriptions
        if colormap:
            raster.write_colormap(1, colormap)
        if mask is not None:
            raster.write_mask(mask)
    return path

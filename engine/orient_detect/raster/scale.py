"""Choose the view's pixel grid: square on the ground, unmirrored and at the model's pixel size."""

from typing import NamedTuple

import numpy as np
from affine import Affine

from ..boxes import Floats
from ..card import Card
from ..errors import RasterError
from .ground import Ground
from .picture import Picture, applied

_NATIVE_TOLERANCE = 0.1  # this near the model's pixel size, resampling would only blur
_LATITUDE_STEP = 1.1
_LEAST_SHEAR = 0.03
_COARSEST_TOLERANCE = 1.02  # a nominal 1 m is seldom exactly that on the ground


class Grid(NamedTuple):
    to_picture: Affine  # view pixels to the picture's pixels
    gsd_m: float | None


def choose_grid(picture: Picture, card: Card, gsd_m: float | None, near: Floats) -> Grid:
    """`near` is a place in the raster's pixels. It matters only if the raster spans latitudes."""
    if picture.crs is None:
        if gsd_m:
            raise RasterError(
                f"{picture.name} has no coordinate system, so its pixel size is unknown; "
                "assign one or leave the pixel size automatic."
            )
        return Grid(Affine.identity(), None)
    steps = pixel_steps(picture, near)
    # Turned by a right angle if need be, north is nearly up however the raster is stored.
    turn = Affine.identity() if abs(steps[0, 0]) >= abs(steps[0, 1]) else Affine.permutation()
    steps = steps[:: int(turn.determinant)]
    (across_m, down_m), area = np.hypot(*steps.T), np.linalg.det(steps)
    native_m = np.sqrt(abs(area))
    if not gsd_m and card.coarsest_gsd_m and native_m > card.coarsest_gsd_m * _COARSEST_TOLERANCE:
        raise RasterError(
            f"The pixels of {picture.name} are {round(native_m, 2):g} m wide, too coarse for the "
            f"model {card.name}; use imagery of {card.coarsest_gsd_m:g} m or finer, or set the "
            "pixel size to run at."
        )
    wanted_m = gsd_m or card.gsd_m or native_m
    if not gsd_m and abs(wanted_m / across_m - 1) < _NATIVE_TOLERANCE:
        wanted_m = across_m

    # The view's rows run along the raster's, and its columns at a right angle on the ground.
    scale_x, scale_y = (_snapped(wanted_m / metres) for metres in (across_m, abs(area) / across_m))
    lean = steps[0] @ steps[1] / across_m
    shear = 0 if abs(lean / down_m) < _LEAST_SHEAR else lean / across_m
    scale_x *= np.sign(steps[0, 0])
    scale_y *= -np.sign(area * scale_x)  # never mirrored
    return Grid(turn @ Affine(scale_x, -shear * scale_y, 0, 0, scale_y, 0), float(wanted_m))


def pixel_steps(picture: Picture, near: Floats) -> Floats:
    """Metres east and north for a step of one column, and of one row.

    They are measured at the raster's centre, so the scale does not follow the view. Far from the
    centre of a raster that spans latitudes, they change in fixed steps.
    """
    assert picture.crs
    ground = Ground(picture.crs)
    central, local = (
        ground.vectors(
            applied(picture.to_map, np.array([place, place])),
            applied(picture.to_map, place + np.eye(2)),
        )
        for place in (np.array(picture.extent[2:]) / 2, near)
    )
    if not (np.isfinite([central, local]).all() and np.linalg.det(central)):
        raise RasterError(
            f"The coordinates of {picture.name} do not fit its coordinate system; "
            "assign the right one."
        )
    ratios = np.hypot(*local.T) / np.hypot(*central.T)
    steps: Floats = (
        central * _LATITUDE_STEP ** np.round(np.emath.logn(_LATITUDE_STEP, ratios))[:, None]
    )
    return steps


def _snapped(scale: float) -> float:
    """A whole number of pixels needs no interpolation."""
    return round(scale) if abs(round(scale) / scale - 1) < 0.01 else scale

"""The ground pixel size to train at."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely

from orient_detect.card import Card
from orient_detect.map_boxes import measured
from orient_detect.polygons import fitted_corners
from orient_detect.raster.ground import Ground
from orient_detect.raster.picture import Picture, applied
from orient_detect.raster.scale import pixel_steps

from .placing import Placed

_SMALLEST, _COMFORTABLE, _LARGEST = 14, 28, 150  # a typical object's size, in pixels
_SLIMMEST = 3.5  # a pontoon is long, but needs pixels that suit its width
_MOST_ENLARGEMENT = 2


def pixel_size_on(
    pictures: Sequence[Picture], everything: Sequence[Placed], parent: Card | None
) -> float | None:
    """None if any labelled raster has no coordinate system."""
    sides_m: dict[str, list[tuple[float, float]]] = {}
    natives = []
    for picture, boxes in zip(pictures, (on.boxes for on in everything), strict=True):
        if boxes.empty:
            continue
        if not picture.crs:
            return None
        labels = boxes[~boxes["is_rejected"] & (boxes["name"] != "")]
        lengths, widths, _ = measured(
            fitted_corners(labels["shape"].to_numpy()), Ground(picture.crs)
        )
        for name, length, width in zip(labels["name"], lengths, widths, strict=True):
            sides_m.setdefault(name, []).append((length, width))
        near = applied(~picture.to_map, shapely.get_coordinates(boxes["shape"].iloc[0])[0])
        native = abs(np.linalg.det(pixel_steps(picture, near))) ** 0.5
        natives.append(0 if picture.is_web else native)  # it has finer levels than the open one
    return pixel_size_for(sides_m, min(natives), parent)


def pixel_size_for(
    sides_m: Mapping[str, Sequence[tuple[float, float]]], imagery_m: float, parent: Card | None
) -> float:
    """`sides_m` has the length and width of each class's labels.

    The parent's size stays unless it does not suit a new class, because its own classes work best
    there. The smallest class decides, as the coarse pass can still find large objects.
    """
    sizes = {
        name: min(np.median(sides, axis=0) * (1, _SLIMMEST)) for name, sides in sides_m.items()
    }
    finest = imagery_m / _MOST_ENLARGEMENT
    wanted = min(sizes.values(), default=0) / _COMFORTABLE
    if parent and parent.gsd_m and parent.gsd_m >= finest / _MOST_ENLARGEMENT:
        pixels = (
            _COMFORTABLE if n in parent.classes else m / parent.gsd_m for n, m in sizes.items()
        )
        smallest = min(pixels, default=_COMFORTABLE)
        if smallest <= _LARGEST and (smallest >= _SMALLEST or parent.gsd_m <= finest):
            return parent.gsd_m
        wanted = parent.gsd_m * smallest / (_COMFORTABLE if smallest < _SMALLEST else _LARGEST)
    return float(f"{max(wanted, finest):.2g}")

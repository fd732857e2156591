"""Boxes on the map, with the attributes that every output has."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .boxes import Bools, Detections, Floats
from .card import Card
from .raster.ground import Ground


class MapBoxes(NamedTuple):
    corners: Floats  # (n, 4, 2) in the raster's CRS
    fields: dict[str, NDArray[Any]]  # NaN stands for an empty value

    @classmethod
    def joined(cls, parts: Sequence["MapBoxes"]) -> "MapBoxes":
        fields = {key: np.concatenate([p.fields[key] for p in parts]) for key in parts[0].fields}
        return cls(np.concatenate([part.corners for part in parts]), fields)

    def picked(self, rows: Bools | slice) -> "MapBoxes":
        return MapBoxes(self.corners[rows], {k: column[rows] for k, column in self.fields.items()})

    def in_parts(self, size: int) -> list["MapBoxes"]:
        """At least one part, though it may be empty."""
        return [self.picked(slice(i, i + size)) for i in range(0, max(len(self.corners), 1), size)]


def described(
    found: Detections, corners: Floats, ground: Ground | None, card: Card, sources: Sequence[str]
) -> MapBoxes:
    length, width, bearing = np.full((3, len(found)), np.nan)
    if ground and len(found):
        length, width, bearing = measured(corners, ground)
        bearing[np.isin(card.classes, card.round_classes)[found.labels]] = np.nan
    fields = {
        "class": np.array(card.classes, object)[found.labels],
        # Rounding down keeps a stored score on the same side of a threshold as the exact one.
        "score": np.floor(found.scores * 1e4) / 1e4,
        "length_m": length,
        "width_m": width,
        "bearing": bearing,
        "status": np.array(["detected"], object).repeat(len(found)),
        "model": np.array([card.name], object).repeat(len(found)),
        "source": np.array(sources, object),
    }
    return MapBoxes(corners, fields)


def measured(points: Floats, ground: Ground) -> tuple[Floats, Floats, Floats]:
    """The length, width and bearing of rectangles on the map."""
    sides = np.stack([ground.vectors(points[:, 0], points[:, end]) for end in (1, 3)])
    metres = np.linalg.norm(sides, axis=2)
    east, north = sides[metres.argmax(axis=0), np.arange(len(points))].T
    bearing = np.degrees(np.arctan2(east, north)).round(1)
    return metres.max(axis=0).round(2), metres.min(axis=0).round(2), (bearing % 180).round(1)

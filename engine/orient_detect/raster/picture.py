"""A picture is imagery in its own pixels, as 8-bit RGB, with its place on the map."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS

from ..boxes import Floats
from ..imagery import Patch
from ..tiles import Rect


class Picture(Protocol):
    name: str  # safe to show and to store
    extent: Rect
    to_map: Affine
    crs: CRS | None
    bands: Sequence[int]  # empty if the colours come ready-made
    is_web: bool

    def read(self, window: Rect, shape: tuple[int, int]) -> Patch: ...

    def coverage(self) -> Sequence[Rect]:
        """The parts that can hold data."""
        ...

    def identity(self) -> object:
        """Changes when the pixels do. It may hold a login, so only its hash is ever stored."""
        ...

    def names_at(self, points: Floats) -> list[str]:
        """The source of each map point."""
        ...


def applied(transform: Affine, points: Floats) -> Floats:
    """`transform` on an array whose last axis is (x, y)."""
    matrix = np.reshape(tuple(transform), (3, 3))
    moved: Floats = points @ matrix[:2, :2].T + matrix[:2, 2]
    return moved


def transformed(transform: Affine, shapes: Any) -> Any:
    return shapely.transform(shapes, lambda points: applied(transform, points))

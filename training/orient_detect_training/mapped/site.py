"""One raster with its labels and reviewed areas, all in the pixels of its view."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import shapely

from orient_detect.area import covering_rects
from orient_detect.boxes import Bools, Floats, from_corners
from orient_detect.card import Card
from orient_detect.polygons import fitted_corners
from orient_detect.raster.picture import Picture, applied, transformed
from orient_detect.raster.scale import choose_grid
from orient_detect.raster.view import View
from orient_detect.tiles import Rect, Tiling, tiles_over

from .placing import Area, Placed


@dataclass
class Site:
    picture: Picture
    view: View
    gsd_m: float | None
    boxes: Floats
    names: Any  # empty for a box that is neither object nor background
    is_rejected: Bools
    areas: Sequence[Area]

    @classmethod
    def of(cls, picture: Picture, placed: Placed, card: Card) -> Self:
        """Through the view that a model with this card would search."""
        shapes = placed.boxes["shape"].to_numpy()
        places = shapely.get_coordinates([*shapes, *(area.shape for area in placed.areas)])
        grid = choose_grid(picture, card, None, applied(~picture.to_map, np.median(places, axis=0)))
        view = View(picture, grid)
        return cls(
            picture,
            view,
            grid.gsd_m,
            from_corners(fitted_corners(transformed(~view.to_map, shapes))),
            placed.boxes["name"].to_numpy(object),
            placed.boxes["is_rejected"].to_numpy(),
            [Area(transformed(~view.to_map, shape), classes) for shape, classes in placed.areas],
        )

    @property
    def is_label(self) -> Bools:
        return np.asarray((self.names != "") & ~self.is_rejected)

    def reviewed_ground(self, name: str | None = None) -> shapely.Geometry:
        """For one class, or for any."""
        return shapely.union_all([s for s, classes in self.areas if not name or name in classes])

    def on_reviewed_ground(self) -> Bools:
        """Which labels lie where their class was reviewed."""
        is_on = np.zeros(len(self.boxes), bool)
        for name in set(self.names[self.is_label]):
            rows = self.is_label & (self.names == name)
            is_on[rows] = shapely.intersects_xy(self.reviewed_ground(name), self.boxes[rows, :2])
        return is_on

    def reviewed_squares(self, side: int) -> list[Rect]:
        """The squares of a grid that hold reviewed ground."""
        ground = self.reviewed_ground()
        tiles = tiles_over(covering_rects(ground), self.view.extent, Tiling(side, 0))
        return [t.square for t in tiles if shapely.box(*t.square).intersection(ground).area > 1]

    def squares_of_boxes(self, side: int) -> list[Rect]:
        """For each box, the square of that grid that holds its centre."""
        corners = (self.boxes[:, :2] // side * side).astype(int).tolist()
        return [Rect(x, y, x + side, y + side) for x, y in corners]

    def centred_in(self, squares: Collection[Rect]) -> Bools:
        if not squares:
            return np.zeros(len(self.boxes), bool)
        wanted, side = set(squares), next(iter(squares)).width
        return np.array([square in wanted for square in self.squares_of_boxes(side)], bool)

"""One picture's run, from pixels to boxes on the map. Every interface goes through it."""

import logging
import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from typing import Any

import numpy as np
import shapely

from .area import covering_rects, searched_part
from .boxes import Bools, Detections, Floats, corners
from .crew import Crew, Threads
from .errors import RasterError, SettingError
from .journal import Journal, fingerprint
from .map_boxes import MapBoxes, described
from .raster.ground import Ground
from .raster.picture import Picture, applied, transformed
from .raster.scale import choose_grid
from .raster.view import View
from .search import Search, Step, steps
from .settings import Settings
from .tile_search import TileSearch
from .tiny_objects import has_tiny_objects

log = logging.getLogger("orient_detect")

MOST_GIGAPIXELS = 200
MOST_WEB_TILES = 5000
MOST_BOXES = 5_000_000
WEB_TILE_PIXELS = 256**2

_with_tiny_objects: dict[str, bool] = {}  # the dock plans a run whenever the map moves


class Run:
    def __init__(
        self,
        picture: Picture,
        in_tiles: TileSearch,
        settings: Settings,
        area: shapely.Geometry | None = None,
    ) -> None:
        """`area` is in the picture's CRS. A box belongs to it if its centre does."""
        self.picture, self.card = picture, in_tiles.card
        self._in_tiles, self.settings, self._area = in_tiles, settings, area
        self.labels = settings.wanted_labels(self.card.classes)
        self.ground = Ground(picture.crs) if picture.crs else None
        if settings.limits_length and not self.ground:
            raise SettingError(
                f"{picture.name} has no coordinate system, so lengths are unknown; assign one."
            )
        self.searched = searched_part(picture, area)
        shapely.prepare(area)
        centre = applied(~picture.to_map, shapely.get_coordinates(self.searched.centroid)[0])
        self.grid = choose_grid(picture, self.card, settings.gsd, centre)
        self.view = View(picture, self.grid)
        in_view = transformed(~self.view.to_map, self.searched)
        self.web_tiles = self._web_tiles()
        self._check_limits(in_view.area / 1e9 * sum(scale**2 for scale in settings.scales))
        self.looks_closely = not picture.crs and self._has_tiny_objects()
        search = Search(
            in_tiles, settings.tile, settings.scales, settings.thorough, self.looks_closely
        )
        self.plan = search.plan(self.view, list(covering_rects(in_view)))
        self._core_pixels = self._valid_pixels = 0.0

    @property
    def valid_share(self) -> float:
        """How much of the ground searched so far had imagery."""
        return self._valid_pixels / max(self._core_pixels, 1)

    def steps(self, journal: Journal, crew: Crew | None = None) -> Generator[Step]:
        """The wanted boxes of each finished tile, in the view's pixels."""
        imagery = fingerprint(self.picture.identity(), self.grid)
        with closing(crew or Threads(self._in_tiles, self.view)) as workers:
            for step in steps(self.plan, partial(journal.results, imagery, workers)):
                if step.tile:
                    pixels = step.tile.core.within(self.view.extent).area
                    self._core_pixels += pixels
                    self._valid_pixels += pixels * step.valid_share
                # Classes are picked after merging, so a count is the same alone or with others.
                is_wanted = np.isin(step.found.labels, self.labels) & self.holds(step.found.boxes)
                yield step._replace(found=step.found[is_wanted])

    def all_boxes(
        self, journal: Journal, report: Callable[[float], None], crew: Crew | None = None
    ) -> MapBoxes:
        parts, count = [], 0
        with closing(self.steps(journal, crew)) as done:
            for step in done:
                parts.append(self.on_map(step.found))
                count += len(parts[-1].corners)
                check_box_count(count)
                report(step.progress)
        if not self.valid_share:
            log.warning("%s has only nodata pixels in the area searched.", self.picture.name)
        return MapBoxes.joined(parts)

    def holds(self, boxes: Floats) -> Bools:
        if self._area is None:
            return np.ones(len(boxes), bool)
        return np.asarray(
            shapely.intersects_xy(self._area, applied(self.view.to_map, boxes[:, :2]))
        )

    def on_map(self, found: Detections) -> MapBoxes:
        points = applied(self.view.to_map, corners(found.boxes))
        sources = self.picture.names_at(points.mean(axis=1))
        boxes = described(found, points, self.ground, self.card, sources)
        lengths, limits = boxes.fields["length_m"], self.settings
        return boxes.picked(~((lengths < limits.min_length) | (lengths > limits.max_length)))

    def record(self) -> dict[str, Any]:
        """What is stored with the boxes, so that a count can be traced and repeated."""
        settings = {k: v for k, v in asdict(self.settings).items() if v not in (None, math.inf)}
        return {
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "model": self.card.name,
            "source": self.picture.name,
            "settings": settings | {"gsd": self.grid.gsd_m, "bands": list(self.picture.bands)},
            "area": self.searched.simplify(abs(self.view.to_map.determinant) ** 0.5 / 10).wkt,
        }

    def _has_tiny_objects(self) -> bool:
        key = fingerprint(self.picture.identity(), self.card)
        if key not in _with_tiny_objects:
            _with_tiny_objects[key] = has_tiny_objects(self._in_tiles, self.view)
        return _with_tiny_objects[key]

    def _web_tiles(self) -> int:
        pixels = self.searched.area / abs(self.picture.to_map.determinant)
        return math.ceil(pixels / WEB_TILE_PIXELS) if self.picture.is_web else 0

    def _check_limits(self, gigapixels: float) -> None:
        for amount, limit, unit in (
            (self.web_tiles, MOST_WEB_TILES, "web tiles"),
            (gigapixels, MOST_GIGAPIXELS, "gigapixels"),
        ):
            if amount > limit:
                raise RasterError(
                    f"This run would take {amount:,.0f} {unit} and the limit is {limit:,}; "
                    "search a smaller area."
                )


def check_box_count(count: int) -> None:
    if count > MOST_BOXES:
        raise SettingError(f"A layer holds at most {MOST_BOXES:,} boxes; search a smaller area.")

"""One raster's run, from the file to boxes on the map. Every interface goes through it."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import numpy as np
import shapely

from .boxes import Detections
from .card import Card
from .errors import RasterError
from .map_boxes import MapBoxes, on_map
from .raster.ground import Ground
from .raster.scale import choose_grid
from .raster.source import Overrides, Source, applied, open_source
from .raster.view import View
from .runners import Runner
from .search import Search
from .settings import Settings
from .tiles import Rect

MOST_GIGAPIXELS = 500


class OutsideRasterError(RasterError):
    """The area to search and the raster share no ground."""


class Run:
    def __init__(
        self,
        source: Source,
        runner: Runner,
        card: Card,
        settings: Settings,
        area: shapely.Geometry | None,
    ) -> None:
        self.source, self._card = source, card
        self.had_data = False
        self._labels = settings.wanted_labels(card.classes)
        footprint = shapely.Polygon(applied(source.to_map, source.extent.corners()))
        searched = footprint if area is None else footprint.intersection(shapely.make_valid(area))
        if searched.area == 0:
            raise OutsideRasterError(
                f"The area lies outside {source.name}; move it onto the image."
            )
        self._area = area
        shapely.prepare(area)

        centre = applied(~source.to_map, shapely.get_coordinates(searched.centroid)[0])
        self.view = View(source, choose_grid(source, card, settings.gsd, centre), settings.bands)
        self._window = Rect.bounding(applied(~self.view.to_map, shapely.get_coordinates(searched)))
        gigapixels = self._window.width * self._window.height / 1e9
        if gigapixels > MOST_GIGAPIXELS:
            raise RasterError(
                f"This run would cover {gigapixels:,.0f} gigapixels and the limit is "
                f"{MOST_GIGAPIXELS}; search a smaller area."
            )
        self._ground = Ground(source.crs) if source.crs else None
        self._search = Search(runner, card, settings.conf, settings.tile, settings.scales)

    def steps(self) -> Generator[tuple[MapBoxes, float]]:
        """The boxes of each finished tile, with the share of the run that is done."""
        with closing(self._search.steps(self.view, self._window)) as steps:
            for found, progress, had_data in steps:
                self.had_data |= had_data
                place = self.view.to_map, self._ground, self._card, self.source.name
                yield on_map(self._wanted(found), *place), progress

    def _wanted(self, found: Detections) -> Detections:
        """Classes are picked after merging, so a class's count is the same alone or with others."""
        is_wanted = np.isin(found.labels, self._labels)
        if self._area is not None:
            centres = applied(self.view.to_map, found.boxes[:, :2])
            is_wanted &= shapely.intersects_xy(self._area, centres)
        return found[is_wanted]


@contextmanager
def open_run(
    address: str,
    runner: Runner,
    card: Card,
    settings: Settings,
    area: shapely.Geometry | None = None,
    overrides: Overrides = Overrides(),  # noqa: B008 (frozen)
) -> Iterator[Run]:
    """`area` is in the raster's CRS. A box belongs to it if its centre does."""
    with open_source(address, overrides) as source:
        yield Run(source, runner, card, settings, area)

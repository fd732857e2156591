"""A picture that GDAL reads."""

import os
from collections.abc import Mapping, Sequence
from uuid import uuid4

import numpy as np
import shapely
from defusedxml import ElementTree

from ..boxes import Floats
from ..imagery import Patch
from ..tiles import Rect
from .colours import Colours
from .inputs import RasterFile
from .source import open_source


class FilePicture:
    is_web = False

    def __init__(self, raster: RasterFile, bands: Sequence[int] | None = None) -> None:
        self.raster, self.source = raster, open_source(raster)
        self._colours = Colours(self.source, bands)
        self.name, self.extent = raster.name, self.source.extent
        self.to_map, self.crs = self.source.to_map, self.source.crs
        self.bands: Sequence[int] = self._colours.bands
        self._sheets = shapely.STRtree([shapely.box(*sheet.bounds) for sheet in raster.sheets])

    def read(self, window: Rect, shape: tuple[int, int]) -> Patch:
        return self._colours.read(window, shape)

    def coverage(self) -> Sequence[Rect]:
        """A VRT lists where its sources lie, so the space between them need not be read."""
        description = self.source.dataset.tags(ns="xml:VRT").get("xml:VRT")
        if not description:
            return [self.extent]
        root = ElementTree.fromstring(description)
        places = [each.find("DstRect") for each in root.iter() if each.tag.endswith("Source")]
        rects = {_rect(place.attrib) if place is not None else self.extent for place in places}
        return list(rects) or [self.extent]

    def identity(self) -> object:
        files = [os.stat(path) for path in self.source.stored.files if os.path.exists(path)]
        stamps = [(each.st_size, each.st_mtime_ns) for each in files]
        # An open dataset can have changed in memory, so its run is never resumed.
        address = uuid4() if self.raster.opened else self.raster.address
        return address, self.raster.overrides, self.bands, self.extent, stamps

    def names_at(self, points: Floats) -> list[str]:
        if not self.raster.sheets:
            return [self.name] * len(points)
        return [
            self.raster.sheets[row].name for row in self._sheets.nearest(shapely.points(points))
        ]

    def close(self) -> None:
        self.source.close()


def _rect(place: Mapping[str, str]) -> Rect:
    x, y, width, height = (float(place[key]) for key in ("xOff", "yOff", "xSize", "ySize"))
    return Rect.bounding(np.array([[x, y], [x + width, y + height]]))

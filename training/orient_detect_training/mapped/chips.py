"""Cut a site's pixels into image files, each with its labels and its zones of reviewed ground."""

from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import rasterio.features
import shapely
from affine import Affine
from numpy.typing import NDArray

from orient_detect.boxes import Bools, corners
from orient_detect.tiles import HALO, Rect
from orient_detect.whole_file import write_whole

from ..datasets.labels import Dataset, LabelledImage
from .placing import Area
from .site import Site

CHIP_SIDE = 512
CHIP_MARGIN = 96  # so that an object at a square's edge is whole, and has surroundings


class ChipCutter:
    def __init__(self, folder: Path, classes: Sequence[str]) -> None:
        self._folder, self._classes, self._numbers = folder, tuple(classes), count()
        self._zones: dict[frozenset[str], int] = {frozenset(): 0}

    def dataset(self, images: Sequence[LabelledImage]) -> Dataset:
        return Dataset(self._classes, images, tuple(self._zones))

    def to_teach(self, site: Site, square: Rect, held_out: Sequence[Rect]) -> LabelledImage:
        """The held-out blocks are black. A rejected box is a small area reviewed for its class."""
        window = square.grown(CHIP_MARGIN).within(site.view.extent)
        rows = site.is_rejected & (site.names != "") & window.holds(site.boxes, site.boxes[:, 2])
        outlines = shapely.polygons(corners(site.boxes[rows]))
        rejected = [
            Area(s, frozenset([n])) for s, n in zip(outlines, site.names[rows], strict=True)
        ]
        is_shown = ~_mask([shapely.box(*block) for block in held_out], window)
        return self._chip(site, window, [*site.areas, *rejected], is_shown, site.is_label)

    def to_score(self, site: Site, square: Rect, reviewed: Bools) -> LabelledImage:
        """Only the square's reviewed ground counts. The rest is there as its surroundings."""
        window, core = square.grown(HALO).within(site.view.extent), shapely.box(*square)
        areas = [Area(shape.intersection(core), classes) for shape, classes in site.areas]
        is_shown = np.ones((window.height, window.width), bool)
        return self._chip(site, window, areas, is_shown, reviewed & square.holds(site.boxes))

    def _chip(
        self, site: Site, window: Rect, areas: Iterable[Area], is_shown: Bools, counts: Bools
    ) -> LabelledImage:
        pixels, valid = site.view.read(window)
        valid = valid & is_shown
        stem = f"{Path(site.picture.name).stem[:40]}-{next(self._numbers)}"
        stem = "".join(letter if letter.isalnum() else "-" for letter in stem)
        path, zones_path = self._folder / f"{stem}.png", self._folder / f"{stem}.zones.png"
        _write(path, (pixels * valid)[::-1].transpose(1, 2, 0))
        _write(zones_path, self._zone_plane(areas, window) * valid)

        is_near = window.holds(site.boxes, site.boxes[:, 2] / 2)
        boxes = site.boxes[is_near] - np.array([window.left, window.top, 0, 0, 0])
        inner = corners(boxes * np.array([1, 1, 0.5, 0.5, 1]))
        x, y = np.clip(inner, 0, (window.width - 1, window.height - 1)).astype(int).T
        is_visible, is_rejected = valid[y, x].all(axis=0), site.is_rejected[is_near]
        names = site.names[is_near][~is_rejected]
        labels = [self._classes.index(name) if name else 0 for name in names]
        return LabelledImage(
            path,
            (window.width, window.height),
            corners(boxes[~is_rejected]),
            boxes[~is_rejected],
            np.array(labels, np.int64),
            ~(counts[is_near] & is_visible)[~is_rejected],
            site.gsd_m,
            zones_path,
            boxes[is_rejected & is_visible],
        )

    def _zone_plane(self, areas: Iterable[Area], window: Rect) -> NDArray[np.uint16]:
        plane = np.zeros((window.height, window.width), np.uint16)
        shapes: dict[frozenset[str], list[shapely.Geometry]] = {}
        for shape, classes in areas:
            shapes.setdefault(classes, []).append(shape)
        for classes, group in shapes.items():
            inside, known = _mask(group, window), list(self._zones)
            joined = np.zeros(len(known), np.uint16)
            for zone in np.flatnonzero(np.bincount(plane[inside])):
                joined[zone] = self._zones.setdefault(known[zone] | classes, len(self._zones))
            plane[inside] = joined[plane[inside]]
        return plane


def _mask(shapes: Sequence[shapely.Geometry], window: Rect) -> Bools:
    near = shapely.clip_by_rect(np.array(shapes, object), *window)
    near, size = near[shapely.area(near) > 0], (window.height, window.width)
    if not len(near):
        return np.zeros(size, bool)
    place = Affine.translation(window.left, window.top)
    return np.asarray(rasterio.features.geometry_mask(near, size, place, invert=True))


def _write(path: Path, image: NDArray[np.uint8] | NDArray[np.uint16]) -> None:
    write_whole(path, cv2.imencode(".png", image)[1].tobytes())

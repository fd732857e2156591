"""Fit a new run into the layer of earlier ones, with no box twice and no review lost."""

from collections.abc import Sequence

import numpy as np
import pyogrio
import shapely

from ..boxes import Detections, Ints, from_corners
from ..class_names import class_name, class_set
from ..merge import has_rival
from ..polygons import fitted_corners
from ..raster.picture import applied, transformed
from ..run import Run
from ..seams import is_behind
from ..search import Step

_MARGIN = 1000  # view pixels around the area, for large boxes that reach into it


def reviewed_ground(path: str, classes: Sequence[str]) -> list[shapely.Geometry]:
    """For each class. A person has said what is there, so a run adds nothing."""
    table = pyogrio.read_dataframe(path, "reviewed_areas").dropna(subset=["classes", "geometry"])
    shapes, names = shapely.make_valid(table.geometry.to_numpy()), table["classes"].map(class_set)
    return [
        shapely.union_all(shapes[[class_name(name) in each for each in names]]) for name in classes
    ]


class EarlierBoxes:
    def __init__(self, run: Run, path: str | None) -> None:
        """`path` is the layer's GeoPackage, which is only read."""
        self._run, self.layer_size = run, 0
        self._boxes, self._ids = Detections.joined(), np.empty(0, np.int64)
        self._is_reviewed = np.empty(0, bool)
        self._reviewed_ground = np.full(len(run.card.classes), None)
        if path:
            self._read(path)
        is_searched = run.holds(self._boxes.boxes) & np.isin(self._boxes.labels, run.labels)
        self._is_due = is_searched & ~self._is_reviewed
        self._is_there = np.ones(len(self._ids), bool)

    def reconciled(self, step: Step) -> tuple[Detections, Ints]:
        """The boxes to add, and the ids of those to remove.

        An old box goes when a new one claims its object, or once the search has passed it. So a run
        that stops half-way leaves neither a duplicate nor a hole.
        """
        found, old = step.found, self._boxes
        ground = self._reviewed_ground[found.labels]
        found = found[~shapely.intersects_xy(ground, *found.boxes[:, :2].T)]
        if not step.tile or not len(old):
            return found, self._ids[:0]
        if self._run.picture.is_web and step.valid_share < 1:  # the gap may be gone tomorrow
            self._is_due &= ~step.tile.core.holds(old.boxes)
        is_gone = self._is_due & (is_behind(old.boxes, step.tile.square) | (step.progress == 1))
        if found:
            low, high = found.boxes[:, :2].min(0) - _MARGIN, found.boxes[:, :2].max(0) + _MARGIN
            is_near = ((old.boxes[:, :2] > low) & (old.boxes[:, :2] < high)).all(axis=1)
            found = found[~has_rival(found, old[is_near & self._is_reviewed])]
            is_open = is_near & ~self._is_reviewed
            is_gone[is_open] |= has_rival(old[is_open], found)
        is_gone &= self._is_there
        self._is_there &= ~is_gone
        return found, self._ids[is_gone]

    def _read(self, path: str) -> None:
        run = self._run
        self.layer_size = pyogrio.read_info(path, "detections")["features"]
        on_map = reviewed_ground(path, run.card.classes)
        self._reviewed_ground = transformed(~run.view.to_map, on_map)
        shapely.prepare(self._reviewed_ground)
        margin = _MARGIN * abs(run.view.to_map.determinant) ** 0.5
        near = tuple(np.add(run.searched.bounds, np.array([-1, -1, 1, 1]) * margin))
        table = pyogrio.read_dataframe(path, "detections", bbox=near, fid_as_index=True)
        table = table[shapely.area(table.geometry.to_numpy()) > 0]
        labels = {class_name(name): label for label, name in enumerate(run.card.classes)}
        self._boxes = Detections(
            from_corners(applied(~run.view.to_map, fitted_corners(table.geometry.to_numpy()))),
            np.ones(len(table)),
            np.array([labels.get(class_name(name), -1) for name in table["class"]], np.int64),
        )
        self._ids, self._is_reviewed = (
            table.index.to_numpy(),
            ~table["status"].isin(["detected", "replaced"]).to_numpy(),
        )

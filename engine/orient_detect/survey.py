"""A job: one model over several rasters, with everything that it finds gathered."""

import logging
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, NamedTuple

import shapely
from pyproj import CRS

from .area import reprojected
from .cluster import Cluster, ClusterCrew
from .errors import OutsideRasterError
from .journal import Journal, fingerprint
from .map_boxes import MapBoxes
from .model_file import Model
from .raster.file_picture import FilePicture
from .raster.inputs import RasterFile
from .raster.mosaic import with_mosaics
from .run import Run, check_box_count
from .run_planner import RunPlanner
from .settings import Settings
from .tiles import Rect

log = logging.getLogger("orient_detect")


class Finding(NamedTuple):
    """Everything found in one raster or mosaic."""

    name: str
    boxes: MapBoxes
    crs: CRS | None
    extent: Rect  # of the file, in its pixels
    record: dict[str, Any]


@dataclass
class Survey:
    model: Model
    settings: Settings
    device: str = "auto"
    bbox: shapely.Geometry | None = None  # in each raster's own CRS
    aoi: tuple[shapely.Geometry, CRS | None] | None = None
    scheduler: str | None = None
    in_pixels: bool = False  # corners in each file's own pixels, and so no mosaics

    def findings(
        self, rasters: Sequence[RasterFile], progress: Callable[[float], None] | None = None
    ) -> list[Finding]:
        """Call `finish` once they are safely stored. Until then, the same job resumes."""
        self._journal = job_journal(self.model, self.settings, [r.address for r in rasters])
        self._box_count = 0
        rasters = rasters if self.in_pixels else with_mosaics(rasters)
        planner = RunPlanner(self.model, self.settings, "cpu" if self.scheduler else self.device)
        findings = []
        with ExitStack() as stack:
            self._cluster = None
            if self.scheduler:
                cluster = Cluster(self.scheduler, self.model, self.device)
                self._cluster = stack.enter_context(closing(cluster))
            for done, raster in enumerate(rasters):

                def report(share: float, done: int = done) -> None:
                    if progress:
                        progress((done + share) / len(rasters))

                try:
                    with closing(FilePicture(raster, self.settings.bands)) as picture:
                        run = planner.run_of(
                            picture, self._area_in(picture.crs), len(rasters) - done
                        )
                        findings.append(self._finding(picture, run, report))
                except OutsideRasterError:
                    if len(rasters) == 1:
                        raise
        if not findings:
            raise OutsideRasterError("The area lies outside every raster; move it onto one.")
        if self._journal.resumed_tiles:
            log.warning("Resumed: %d tiles were already done.", self._journal.resumed_tiles)
        return findings

    def finish(self) -> None:
        self._journal.discard()

    def _finding(self, picture: FilePicture, run: Run, report: Callable[[float], None]) -> Finding:
        crew = None
        if self._cluster:
            crew = ClusterCrew(self._cluster, picture, run.grid, self.settings.conf)
        boxes, source = run.all_boxes(self._journal, report, crew), picture.source
        self._box_count += len(boxes.corners)
        check_box_count(self._box_count)
        if self.in_pixels:
            boxes = boxes._replace(corners=source.stored_pixels(boxes.corners))
        return Finding(picture.name, boxes, picture.crs, source.stored_extent, run.record())

    def _area_in(self, crs: CRS | None) -> shapely.Geometry | None:
        if not self.aoi:
            return self.bbox
        area = reprojected(*self.aoi, crs)
        return area if self.bbox is None else shapely.make_valid(area).intersection(self.bbox)


def job_journal(model: Model, settings: Settings, addresses: Sequence[str]) -> Journal:
    return Journal(fingerprint(zlib.crc32(model.content), settings, addresses))

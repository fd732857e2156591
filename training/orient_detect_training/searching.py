"""Run the engine's search over a dataset's images, for scoring and for mining."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from orient_detect.boxes import Detections
from orient_detect.cores import worker_count
from orient_detect.imagery import Imagery, Patch
from orient_detect.search import Search
from orient_detect.tile_search import reduced_extent
from orient_detect.tiles import Rect

from .datasets.labels import LabelledImage

T = TypeVar("T")


def for_each_image(
    search: Callable[[LabelledImage], T],
    images: Sequence[LabelledImage],
    progress: Callable[[float], None] | None = None,
) -> list[T]:
    pool = ThreadPoolExecutor(min(worker_count(), 2))  # each search has workers of its own
    results = []
    try:
        for result in pool.map(search, images):
            results.append(result)
            if progress:
                progress(len(results) / len(images))
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def found_enlarged(search: Search, imagery: Imagery, zoom: float) -> Detections:
    """The boxes are in the imagery's own pixels."""
    return search.everything(_Zoomed(imagery, zoom)).moved(0, 0, 1 / zoom)


class _Zoomed:
    def __init__(self, imagery: Imagery, zoom: float) -> None:
        self._imagery, self._zoom = imagery, zoom
        self.extent = reduced_extent(imagery, 1 / zoom)

    def read(self, window: Rect, reduction: float = 1) -> Patch:
        return self._imagery.read(window, reduction / self._zoom)

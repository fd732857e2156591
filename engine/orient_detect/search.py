"""Search an image tile by tile: imagery in, merged boxes in pixels out."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from .boxes import Bools, Detections, Floats, normalised
from .card import Card
from .cores import worker_count
from .imagery import Imagery
from .merge import suppress_duplicates
from .runners import Runner
from .seams import SeamMerger
from .settings import DEFAULT_TILE
from .tiles import Rect, Tile, tiles_over

_COARSE_REDUCTION = 4
_SHORTEST_LARGE_OBJECT = 200  # pixels; the coarse pass owns what is longer
_AREA_MARGIN = 64  # an object centred in the area may be found best from a cell outside it


class Step(NamedTuple):
    """One tile's worth of a search."""

    found: Detections  # final: no later step repeats or withdraws these
    progress: float  # from 0 to 1
    had_data: bool


@dataclass(frozen=True)
class Search:
    runner: Runner
    card: Card
    min_score: float
    tile_size: int = DEFAULT_TILE
    scales: Sequence[float] = (1,)

    def steps(self, imagery: Imagery, area: Rect | None = None) -> Generator[Step]:
        """Boxes as they become final. Some may lie a little outside `area`."""
        area = (area or imagery.extent).grown(_AREA_MARGIN)
        # The pass at the image's own scale comes last, so that its boxes can be given out at once.
        reductions = [_COARSE_REDUCTION, *(1 / scale for scale in self.scales if scale != 1), 1]
        *other_passes, fine = passes = [
            tiles_over(area.reduced(reduction), _extent(imagery, reduction), self.tile_size)
            for reduction in reductions
        ]
        work = np.cumsum([tile.window.width * tile.window.height for tile in chain(*passes)])
        progress = iter((work / work[-1]).tolist())

        earlier = []
        for reduction, tiles in zip(reductions, other_passes, strict=False):
            parts = []
            for found in self._in_order(imagery, tiles, reduction):
                parts += [found] if found else []
                yield Step(Detections.joined(), next(progress), had_data=False)
            earlier.append(suppress_duplicates(Detections.joined(parts)))
        merger = SeamMerger(
            suppress_duplicates(Detections.joined(earlier)), earlier[0], fine[-1].core
        )
        for tile, found in zip(fine, self._in_order(imagery, fine, 1), strict=True):
            final = merger.add(tile.core, found or Detections.joined())
            yield Step(final, next(progress), had_data=found is not None)

    def everything(self, imagery: Imagery) -> Detections:
        return Detections.joined([step.found for step in self.steps(imagery)])

    def _in_order(
        self, imagery: Imagery, tiles: Sequence[Tile], reduction: float
    ) -> Iterator[Detections | None]:
        size = self.runner.batch_size
        batches = [tiles[start : start + size] for start in range(0, len(tiles), size)]
        return _in_parallel(lambda batch: self.in_tiles(imagery, batch, reduction), batches)

    def in_tiles(
        self, imagery: Imagery, tiles: Sequence[Tile], reduction: float
    ) -> list[Detections | None]:
        """Each tile's own boxes in the image's pixels, or None where it has no data."""
        extent = _extent(imagery, reduction)
        patches = {
            tile: imagery.read(tile.window.within(extent), reduction).padded_to(tile.window)
            for tile in tiles
        }
        patches = {tile: patch for tile, patch in patches.items() if patch.valid.any()}
        outputs = self.runner.run(
            [patch.pixels for patch in patches.values()], self.card.lowest_raw_score(self.min_score)
        )
        found = {
            tile: self._owned(rows.astype(float), tile, patch.valid, reduction)
            for (tile, patch), rows in zip(patches.items(), outputs, strict=True)
        }
        return [found.get(tile) for tile in tiles]

    def _owned(self, rows: Floats, tile: Tile, valid: Bools, reduction: float) -> Detections:
        labels = rows[:, 6].astype(np.int64)
        found = Detections(
            normalised(rows[:, :5]), self.card.calibrated(rows[:, 5], labels), labels
        )
        columns, lines = np.clip(rows[:, :2], 0, np.array(valid.shape[::-1]) - 1).astype(int).T
        is_owned = (
            tile.core.holds(rows[:, 8:] + tile.window[:2])
            & valid[lines, columns]
            & (found.scores >= self.min_score)
        )
        if reduction == _COARSE_REDUCTION:
            is_owned &= found.boxes[:, 2] * reduction >= _SHORTEST_LARGE_OBJECT
        return suppress_duplicates(found[is_owned]).moved(*tile.window[:2], scale=reduction)


def _extent(imagery: Imagery, reduction: float) -> Rect:
    """The image in reduced pixels, without a last one that it only partly fills."""
    return Rect(*(int(edge / reduction) for edge in imagery.extent))


def _in_parallel(
    function: Callable[[Sequence[Tile]], list[Detections | None]], batches: list[Sequence[Tile]]
) -> Iterator[Detections | None]:
    """Results in order. Little is queued, so memory stays flat and stopping early is quick."""
    workers = worker_count()
    pool = ThreadPoolExecutor(workers)
    try:
        queued: deque[Future[list[Detections | None]]] = deque()
        for batch in batches:
            queued.append(pool.submit(function, batch))
            if len(queued) > 2 * workers:
                yield from queued.popleft().result()
        for future in queued:
            yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)

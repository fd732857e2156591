"""Search an image pass by pass and tile by tile: imagery in, merged boxes in pixels out."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .boxes import Detections
from .crew import Threads, in_order
from .imagery import Imagery
from .looks import CLOSE, PLAIN, THOROUGH, tiling_for
from .merge import suppress_duplicates
from .seams import SeamMerger
from .tile_search import Pass, TileResult, TileSearch, reduced_extent
from .tiles import Rect, Tile, tiles_over

_COARSE_REDUCTION = 4
_SHORTEST_LARGE_OBJECT = 200  # pixels; the coarse pass owns what is longer
_AREA_MARGIN = 64  # an object centred in the area may be found best from a cell outside it

Plan = list[tuple[Pass, list[Tile]]]
Results = Callable[[Pass, Sequence[Tile]], Iterator[TileResult]]


class Step(NamedTuple):
    """One tile's worth of a search."""

    found: Detections  # final: no later step repeats or withdraws these
    progress: float  # from 0 to 1
    tile: Tile | None = None  # only in the last pass, which is in the image's own pixels
    valid_share: float = 0


@dataclass(frozen=True)
class Search:
    in_tiles: TileSearch
    tile_size: int | None = None
    scales: Sequence[float] = (1,)
    is_thorough: bool = False
    looks_closely: bool = False  # for tiny objects

    def plan(self, imagery: Imagery, areas: Sequence[Rect]) -> Plan:
        """The coarse pass is first. The image's own scale is last, so its boxes go out at once."""
        others = [(1 / scale, 0) for scale in self.scales if scale != 1]
        plan = []
        for reduction, shortest in [(_COARSE_REDUCTION, _SHORTEST_LARGE_OBJECT), *others, (1, 0)]:
            extent = reduced_extent(imagery, reduction)
            looks = THOROUGH if self.is_thorough else PLAIN
            looks += CLOSE if self.looks_closely and reduction == 1 else ()
            tiling = tiling_for(looks, self.in_tiles.runner, self.tile_size, extent)
            reduced = (area.reduced(reduction).grown(_AREA_MARGIN) for area in areas)
            sweep = Pass(reduction, tiling, shortest, looks)
            plan.append((sweep, tiles_over(reduced, extent, tiling)))
        return plan

    def everything(self, imagery: Imagery) -> Detections:
        with closing(Threads(self.in_tiles, imagery)) as crew:
            done = steps(self.plan(imagery, [imagery.extent]), partial(in_order, crew))
            return Detections.joined([step.found for step in done])


def workloads(plan: Plan) -> list[float]:
    """For each tile, the pixels that go through the network."""
    return [
        sum(look.part(tile, sweep.tiling.halo).area * look.scale**2 for look in sweep.looks)
        for sweep, tiles in plan
        for tile in tiles
    ]


def steps(plan: Plan, results: Results) -> Generator[Step]:
    """Boxes as they become final. Some may lie a little outside the areas planned for."""
    work = np.cumsum(workloads(plan))
    progress = iter((work / work[-1]).tolist())
    earlier = []
    for sweep, tiles in plan[:-1]:
        parts = []
        for result in results(sweep, tiles):
            parts.append(result.found)
            yield Step(Detections.joined(), next(progress))
        earlier.append(suppress_duplicates(Detections.joined(parts)))
    merger = SeamMerger(suppress_duplicates(Detections.joined(earlier)), earlier[0])
    sweep, tiles = plan[-1]
    for tile, result in zip(tiles, results(sweep, tiles), strict=True):
        final = merger.add(tile.square, result.found, is_last=tile is tiles[-1])
        yield Step(final, next(progress), tile, result.valid_share)

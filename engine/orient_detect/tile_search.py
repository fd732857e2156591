"""The tile function: pixels in, one tile's own boxes out. A cluster's workers run it too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .boxes import Bools, Detections, Floats, normalised
from .card import Card
from .imagery import Imagery
from .looks import PLAIN, Looks, candidates
from .merge import suppress_duplicates, thinned
from .model_file import ULTRALYTICS
from .overhang import with_overhangs_doubted
from .runners import Runner
from .tiles import Rect, Tile, Tiling
from .voting import RUNNER_UP_SHARE, steadied


class Pass(NamedTuple):
    """One sweep over the image, in pixels that are `reduction` times as large."""

    reduction: float
    tiling: Tiling
    shortest: float = 0  # in the image's pixels
    looks: Looks = PLAIN


class TileResult(NamedTuple):
    found: Detections  # in the image's pixels
    valid_share: float  # of the core


@dataclass(frozen=True)
class TileSearch:
    runner: Runner
    card: Card
    min_score: float

    def __call__(self, imagery: Imagery, sweep: Pass, tiles: Sequence[Tile]) -> list[TileResult]:
        extent = reduced_extent(imagery, sweep.reduction)
        patches = {
            tile: imagery.read(tile.window.within(extent), sweep.reduction) for tile in tiles
        }
        patches = {tile: patch for tile, patch in patches.items() if patch.valid.any()}
        lowest = self.min_score * (RUNNER_UP_SHARE if self._has_vote(sweep) else 1)
        outputs = candidates(
            sweep.looks,
            self.runner,
            {tile: patch.padded_to(tile.window).pixels for tile, patch in patches.items()},
            sweep.tiling.halo,
            self.card.lowest_raw_score(lowest),
        )
        results = dict.fromkeys(tiles, TileResult(Detections.joined(), 0))
        for (tile, (_, valid)), rows in zip(patches.items(), outputs, strict=True):
            left, top, right, bottom = np.subtract(tile.core, tile.window[:2] * 2)
            core = valid[top:bottom, left:right]
            found = self._owned(rows.astype(float), tile, valid, sweep, extent)
            results[tile] = TileResult(found, np.count_nonzero(core) / core.size)
        return list(results.values())

    def _owned(
        self, rows: Floats, tile: Tile, valid: Bools, sweep: Pass, image: Rect
    ) -> Detections:
        labels = rows[:, 6].astype(np.int64)
        found = Detections(
            normalised(rows[:, :5]), self.card.calibrated(rows[:, 5], labels), labels
        )
        columns, lines = np.clip(rows[:, :2], 0, np.array(valid.shape[::-1]) - 1).astype(int).T
        is_owned = (
            tile.core.holds(rows[:, 8:] + tile.window[:2], sweep.tiling.slack)
            & image.holds(rows[:, :2] + tile.window[:2])
            & valid[lines, columns]
            & (found.scores >= self.min_score)
            & (found.boxes[:, 2] * sweep.reduction >= sweep.shortest)
        )
        winners = suppress_duplicates(thinned(found[is_owned]))
        if self._has_vote(sweep):
            winners = steadied(winners, found)
        winners = winners.moved(*tile.window[:2])
        if not self._is_imported:
            winners = with_overhangs_doubted(winners, image, tile.window, valid)
        return winners[winners.scores >= self.min_score].moved(0, 0, sweep.reduction)

    @property
    def _is_imported(self) -> bool:
        """Users of an Ultralytics model expect its very boxes and scores."""
        return self.card.architecture == ULTRALYTICS

    def _has_vote(self, sweep: Pass) -> bool:
        """Several looks arrive averaged already."""
        return sweep.looks == PLAIN and not self._is_imported


def reduced_extent(imagery: Imagery, reduction: float) -> Rect:
    """The image in reduced pixels, without a last one that it only partly fills."""
    return Rect(*(int(edge / reduction) for edge in imagery.extent))

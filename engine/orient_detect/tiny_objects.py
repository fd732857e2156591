"""Tell whether an image of unknown pixel size needs a closer look.

Where the size is known, coarse imagery is enlarged to the model's. Where it is not, the objects
themselves have to show that it is coarse.
"""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np

from .boxes import Detections
from .crew import Threads, in_order
from .imagery import Imagery
from .tile_search import Pass, TileSearch
from .tiles import Rect, Tiling, tiles_over

_TINY = 16  # pixels long; a car at 0.28 m
_LEAST_SCORE = 0.3  # tiny objects score low at their own size; below this, so do specks in forest
_FEWEST, _LEAST_SHARE = 3, 0.25
_SAMPLE = Tiling(512, halo=0)
_SAMPLES_A_SIDE = 4


def has_tiny_objects(in_tiles: TileSearch, imagery: Imagery) -> bool:
    """The samples are fixed to the image, so neither view nor settings change the answer."""
    if not in_tiles.card.gsd_m:  # it learned from imagery at its own pixels, never enlarged
        return False
    squares = (Rect(x, y, x + _SAMPLE.size, y + _SAMPLE.size) for x, y in _corners(imagery.extent))
    tiles = tiles_over(squares, imagery.extent, _SAMPLE)
    with closing(Threads(replace(in_tiles, min_score=_LEAST_SCORE), imagery)) as crew:
        found = Detections.joined([each.found for each in in_order(crew, Pass(1, _SAMPLE), tiles)])
    tiny = np.count_nonzero(found.boxes[:, 2] < _TINY)
    return bool(tiny >= max(_FEWEST, _LEAST_SHARE * len(found)))


def _corners(image: Rect) -> Iterator[tuple[int, ...]]:
    shares = (np.arange(_SAMPLES_A_SIDE) + 0.5) / _SAMPLES_A_SIDE
    starts = (shares * side // _SAMPLE.size * _SAMPLE.size for side in image[2:])
    return product(*(set(each.astype(int).tolist()) for each in starts))

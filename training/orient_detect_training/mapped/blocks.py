"""Choose whole blocks of reviewed ground to hold out.

Neighbouring objects look alike, so a model that was scored on random boxes would seem better than
it is.
"""

from collections.abc import Sequence

import numpy as np

from orient_detect.boxes import Ints
from orient_detect.tiles import Rect

from .site import Site

_SHARE = 0.25
_FEWEST_LABELS = 40
_SIDES = (512, 256, 128)
_WANTED_BLOCKS, _FEWEST_BLOCKS, _MOST_HELD_OUT = 8, 3, 100
_OBJECTS_A_SIDE = 3
_TRIES = 200


def held_out_blocks(sites: Sequence[Site], random: np.random.Generator) -> list[list[Rect]]:
    """For each site. Nothing is held out if the labels are too few to spare."""
    reviewed = [site.on_reviewed_ground() for site in sites]
    lengths = np.concatenate([s.boxes[rows, 2] for s, rows in zip(sites, reviewed, strict=True)])
    held: list[list[Rect]] = [[] for _ in sites]
    if len(lengths) < _FEWEST_LABELS:
        return held
    for side in _SIDES:
        blocks = [(i, s) for i, site in enumerate(sites) for s in site.reviewed_squares(side)]
        counts = _label_counts(sites, blocks, side)
        labelled = np.count_nonzero(counts.any(axis=1))
        if labelled >= _WANTED_BLOCKS or side / 2 < _OBJECTS_A_SIDE * np.median(lengths):
            break
    if labelled < _FEWEST_BLOCKS:
        return held
    size = int(np.clip(round(_SHARE * len(blocks)), 1, _MOST_HELD_OUT))
    tries = [random.choice(len(blocks), size, replace=False) for _ in range(_TRIES)]
    # The best try takes about the same share of every class, above all of the common ones.
    shares = np.array([counts[rows].sum(axis=0) for rows in tries]) / counts.sum(axis=0)
    unevenness = np.square(shares - size / len(blocks)) @ np.sqrt(counts.sum(axis=0))
    for row in sorted(tries[unevenness.argmin()]):
        held[blocks[row][0]].append(blocks[row][1])
    return held


def _label_counts(sites: Sequence[Site], blocks: Sequence[tuple[int, Rect]], side: int) -> Ints:
    """Of each block, by class."""
    rows = {block: row for row, block in enumerate(blocks)}
    names = sorted({name for site in sites for name in site.names})
    counts = np.zeros((len(blocks), len(names)), np.int64)
    for index, site in enumerate(sites):
        boxes = site.squares_of_boxes(side), site.names, site.on_reviewed_ground()
        for square, name, is_reviewed in zip(*boxes, strict=True):
            if is_reviewed and (index, square) in rows:
                counts[rows[index, square], names.index(name)] += 1
    return counts[:, counts.any(axis=0)]

"""Correct a run's count from a few cells that a person has checked.

Objects cluster, so a cell is drawn with odds that follow the boxes in it. A share of the odds is
spread evenly, because an object can also be missed where nothing was found.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from .boxes import Floats, Ints
from .errors import SettingError

_SIDES = (40, 28, 20, 14, 10, 7)  # in object lengths; a larger cell cannot be checked on one screen
_USUAL_CROWD = 20
_FAINT_WEIGHT = 0.5
_EVEN_SHARE = 0.25
_MOST_CELLS, _MOST_DRAWN = 1_000_000, 200
# Cells without a mistake do not prove that there is none. So the interval allows for a cell in
# which much was false and one in which much was missed, each with half the weight of a real one.
_UNSEEN_RATES, _UNSEEN_WEIGHT = (-0.4, 0.7), 0.5
_DRAWS = 20_000


class Cell(NamedTuple):
    shape: shapely.Geometry
    boxes: int
    odds: float  # on the scale of a count


class Sample(NamedTuple):
    cells: list[Cell]  # in the order to check them; any first few are a fair sample
    total_odds: float


class Estimate(NamedTuple):
    total: int
    low: int
    high: int


def drawn_cells(
    ground: shapely.Geometry,
    sure: Floats,
    faint: Floats,
    length: float,
    random: np.random.Generator,
) -> Sample:
    """`sure` has the centres of the boxes that count, and `faint` those below the threshold."""
    sure, faint = (points[shapely.intersects_xy(ground, points)] for points in (sure, faint))
    if not len(sure):
        raise SettingError("No box of this class lies on searched ground that is not yet reviewed.")
    for side in np.multiply(_SIDES, length):
        crowds = np.unique(sure // side, axis=0, return_counts=True)[1]
        if np.average(crowds, weights=crowds) <= _USUAL_CROWD:
            break
    places = np.unique(np.vstack([_places(p, side) for p in shapely.get_parts(ground)]), axis=0)
    shapes = shapely.box(*(places * side).T, *((places + 1) * side).T)
    shapely.prepare(ground)
    is_cut = ~shapely.contains(ground, shapes)
    shapes[is_cut] = shapely.intersection(shapes[is_cut], ground)
    shapes = shapes[shapely.area(shapes) > 0]

    counts, areas = _counts_in(shapes, sure), shapely.area(shapes)
    odds = counts + _FAINT_WEIGHT * _counts_in(shapes, faint)
    odds += odds.sum() * _EVEN_SHARE / (1 - _EVEN_SHARE) * areas / areas.sum()
    order = np.argsort(random.exponential(size=len(odds)) / odds)[:_MOST_DRAWN]
    return Sample([Cell(shapes[i], int(counts[i]), odds[i]) for i in order], odds.sum())


def corrected_total(
    counted: int, total_odds: float, checked: Sequence[tuple[int, int, float]]
) -> Estimate:
    """With its 95% interval. A checked cell is its count before, its true count and its odds.

    The checked cells are known. The others get the checked ones' mean error for their odds, and the
    interval is a Bayesian bootstrap of that mean.
    """
    before, true, odds = np.array(checked, float).T
    rates, rest = (true - before) / odds, max(total_odds - odds.sum(), 0)
    weights = np.append(np.ones(len(rates)), [_UNSEEN_WEIGHT] * len(_UNSEEN_RATES))
    means = np.random.default_rng(0).dirichlet(weights, _DRAWS) @ np.append(rates, _UNSEEN_RATES)
    # The unchecked cells are few or many themselves, and the fewer, the more their mean can differ.
    spread = (np.quantile(means, (0.025, 0.975)) - rates.mean()) * np.sqrt(rest * total_odds)
    total = counted + (true - before).sum() + rest * rates.mean()
    low, high = np.fmax(total + spread, true.sum())
    return Estimate(
        round(max(total, true.sum())), round(min(low, max(total, true.sum()))), round(high)
    )


def _places(part: shapely.Geometry, side: float) -> Ints:
    left, bottom, right, top = (np.array(part.bounds) // side).astype(int)
    if (right - left + 1) * (top - bottom + 1) > _MOST_CELLS:
        raise SettingError(
            f"The searched ground has over {_MOST_CELLS:,} cells; check a smaller run."
        )
    return np.mgrid[left : right + 1, bottom : top + 1].reshape(2, -1).T


def _counts_in(shapes: Sequence[shapely.Geometry], points: Floats) -> Ints:
    rows, cells = shapely.STRtree(shapes).query(shapely.points(points), predicate="intersects")
    return np.bincount(cells[np.unique(rows, return_index=True)[1]], minlength=len(shapes))

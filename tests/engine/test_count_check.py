"""The corrected total, on simulated runs whose truth is known."""

import numpy as np
import pytest
import shapely

from orient_detect.count_check import corrected_total, drawn_cells
from orient_detect.errors import SettingError

LENGTH, CELLS, RUNS = 9, 12, 120


def simulated_run(random, side, clusters, lone, missed, false, blind):
    """The objects, the boxes that count and the faint ones.

    Each cluster has a miss rate of its own, and a share `blind` of them is missed altogether.
    """
    sizes = random.poisson(random.lognormal(3.3, 0.6, clusters))
    centres = random.uniform(0.05 * side, 0.95 * side, (clusters, 2)).repeat(sizes, axis=0)
    rates = np.where(random.random(clusters) < blind, 0.9, random.gamma(2, missed / 2, clusters))
    objects = np.vstack(
        [centres + random.normal(0, 25, centres.shape), random.uniform(0, side, (lone, 2))]
    )
    is_missed = random.random(len(objects)) < np.append(rates.repeat(sizes), [2 * missed] * lone)
    wrong = int(false * len(objects) / 2)
    beside = random.choice(objects, wrong) + random.normal(0, 15, (wrong, 2))
    sure = np.vstack([objects[~is_missed], beside, random.uniform(0, side, (wrong, 2))])
    faint = np.vstack([objects[is_missed][::2], random.uniform(0, side, (len(objects) // 8, 2))])
    return objects, sure, faint


def checked_run(random, side, *scene, cells=CELLS):
    ground = shapely.box(0, 0, side, side)
    objects, sure, faint = simulated_run(random, side, *scene)
    sample = drawn_cells(ground, sure, faint, LENGTH, random)
    truth, counted, *true = (
        int(shapely.intersects_xy(shape, points).sum())
        for shape, points in [(ground, objects), (ground, sure)]
        + [(cell.shape, objects) for cell in sample.cells[:cells]]
    )
    checked = [(cell.boxes, n, cell.odds) for cell, n in zip(sample.cells, true, strict=False)]
    return truth, counted, corrected_total(counted, sample.total_odds, checked)


SCENES = {
    "a good model on a marina": (500, 12, 10, 0.04, 0.03, 0),
    "a poor model on a marina": (500, 12, 10, 0.35, 0.1, 0),
    "many false boxes": (1500, 20, 50, 0.05, 0.5, 0),
    "a city": (4000, 120, 300, 0.15, 0.05, 0),
    "some clusters missed whole": (2000, 40, 50, 0.1, 0.05, 0.1),
    "scattered objects": (4000, 0, 400, 0.1, 0.1, 0),
}


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_the_interval_covers_the_truth(scene):
    random = np.random.default_rng(1)
    runs = [checked_run(random, *scene) for _ in range(RUNS)]
    truth, total, low, high = np.array([(truth, *estimate) for truth, _, estimate in runs]).T
    print(
        np.mean((low <= truth) & (truth <= high)),
        np.mean(truth > high),
        np.median((high - low) / truth),
        np.mean(total / truth),
    )
    assert np.mean((low <= truth) & (truth <= high)) >= 0.92  # 95%, less the simulation's own noise
    assert np.mean(total / truth) == pytest.approx(1, abs=0.04)
    assert np.median((high - low) / truth) < 0.6


def test_checking_every_cell_gives_the_truth():
    truth, counted, estimate = checked_run(
        np.random.default_rng(2), 300, 5, 5, 0.3, 0, 0, cells=200
    )
    assert counted < truth
    assert estimate == (truth, truth, truth)


def test_a_class_with_no_box_cannot_be_checked():
    nothing = np.empty((0, 2))
    with pytest.raises(SettingError, match="No box of this class"):
        drawn_cells(shapely.box(0, 0, 9, 9), nothing, nothing, 1, np.random.default_rng())

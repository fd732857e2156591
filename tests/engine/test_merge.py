import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orient_detect.boxes import Detections, normalised
from orient_detect.looks import CLOSE, PLAIN
from orient_detect.merge import suppress_duplicates, without_fragments
from orient_detect.neighbours import close_pairs
from orient_detect.overlap import iou
from orient_detect.seams import SeamMerger
from orient_detect.tiles import Rect, Tiling, tiles_over
from orient_detect.voting import averaged, steadied
from support.shapes import boxes

crowds = st.lists(boxes, min_size=1, max_size=25).map(lambda b: normalised(np.concatenate(b)))


def detections(rows, labels=None, scores=None):
    rows = np.array(rows, float)
    return Detections(
        rows,
        np.linspace(0.9, 0.5, len(rows)) if scores is None else np.array(scores),
        np.zeros(len(rows), int) if labels is None else np.array(labels),
    )


def test_containers_side_by_side_at_45_degrees_are_all_kept():
    steps = np.arange(40) * 2.8 / 0.25 / np.sqrt(2)
    stack = detections([[step, -step, 12.2 / 0.25, 2.44 / 0.25, np.pi / 4] for step in steps])
    assert len(suppress_duplicates(stack)) == 40


def test_a_vehicle_scored_as_small_and_as_large_is_one_box():
    twice = detections([[50, 50, 24, 9, 1], [50.5, 50, 25, 9, 1.02]], [0, 1], [0.6, 0.8])
    assert suppress_duplicates(twice).labels.tolist() == [1]


def test_a_ship_inside_a_harbour_is_two_boxes():
    assert len(suppress_duplicates(detections([[0, 0, 90, 30, 0], [5, 0, 50, 18, 0]], [0, 1]))) == 2


def test_a_suppressed_box_suppresses_nothing():
    chain = detections([[x, 0, 20, 10, 0] for x in (0, 8, 16)])
    assert suppress_duplicates(chain).boxes[:, 0].tolist() == [0, 16]


def test_a_box_hardly_moves_when_another_candidate_wins_by_a_hair():
    rivals = np.array([[50, 50, 18, 8, 0.02], [50.5, 50.3, 19, 8, np.pi - 0.02]])
    outcomes = [detections(rivals, None, scores) for scores in ([0.801, 0.8], [0.8, 0.801])]
    first, second = (steadied(suppress_duplicates(found), found) for found in outcomes)
    assert iou(*rivals) < 0.9
    assert iou(first.boxes, second.boxes) > 0.95
    assert first.scores.tolist() == second.scores.tolist() == [0.801]


def test_a_neighbour_another_class_and_a_far_different_score_do_not_move_a_box():
    car, shifted, beside = [50, 50, 18, 8, 0], [51, 50, 18, 8, 0], [50, 54.5, 18, 8, 0]
    found = detections([car, shifted, shifted, beside], [0, 1, 0, 0], [0.8, 0.79, 0.5, 0.79])
    assert steadied(found[:1], found).boxes == pytest.approx(np.array([car]))
    assert steadied(found[2:3], found).boxes == pytest.approx(np.array([shifted]))


@given(crowds)
def test_steadied_boxes_stay_on_their_winners(rows):
    found = detections(rows)
    winners = suppress_duplicates(found)
    assert (iou(steadied(winners, found).boxes, winners.boxes) > 0.3).all()


def test_opinions_are_averaged_across_the_ends_of_the_angle_range_and_a_quarter_turn():
    first = detections(
        [[0, 0, 40, 10, 0.05], [100, 0, 21, 20, 0], [200, 0, 9, 9, 0]], None, [0.8] * 3
    )
    second = detections(
        [[2, 0, 42, 10, np.pi - 0.05], [100, 0, 21, 18, np.pi / 2]], None, [0.8] * 2
    )
    mean = averaged([first, second], [np.ones_like] * 2)
    expected = np.array([[1, 0, 41, 10, 0], [100, 0, 19.5, 20.5, 0], [200, 0, 9, 9, 0]])
    assert iou(mean.boxes, expected) == pytest.approx(1)
    assert mean.scores == pytest.approx([0.8, 0.8, 0.4])


def test_an_opinion_has_no_say_on_boxes_longer_than_its_limit():
    plain = detections(
        [[0, 0, 10, 4, 0], [100, 0, 60, 20, 0], [200, 0, 47, 20, 0]], None, [0.8] * 3
    )
    close = detections(
        [[1, 0, 10, 4, 0], [300, 0, 60, 20, 0], [200, 0, 49, 20, 0]], None, [0.8] * 3
    )
    mean = averaged([plain, close], [np.ones_like, lambda lengths: lengths <= 48])
    assert mean.boxes[:, [0, 2]] == pytest.approx(np.array([[0.5, 10], [100, 60], [200, 48]]))
    assert mean.scores == pytest.approx([0.8] * 3)


def test_the_closer_look_counts_for_more_on_tiny_boxes_alone():
    plain = detections([[0, 0, 10, 4, 0], [100, 0, 30, 12, 0]], None, [0.4] * 2)
    close = detections([[1, 0, 10, 4, 0], [101, 0, 30, 12, 0]], None, [0.9] * 2)
    mean = averaged([plain, close], [look.say for look in PLAIN + CLOSE])
    assert mean.scores == pytest.approx([0.8, 0.65])
    assert mean.boxes[:, 0] == pytest.approx([0.9, 100 + 0.9 / 1.3])


@given(crowds)
def test_equal_opinions_average_to_themselves(rows):
    found = suppress_duplicates(detections(rows))
    mean = averaged([found] * 3, [np.ones_like] * 3)
    assert mean.scores == pytest.approx(found.scores)
    assert mean.boxes == pytest.approx(found.boxes)


def test_a_whole_ship_removes_its_pieces_but_not_the_boats_it_covers():
    piece, boat, far = [100, 0, 150, 70, 0], [-100, 10, 40, 12, 0], [0, 300, 150, 70, 0]
    kept = without_fragments(detections([piece, boat, far]), detections([[0, 0, 600, 80, 0]]))
    assert kept.boxes.tolist() == [boat, far]


@given(crowds)
def test_close_pairs_miss_no_pair_that_overlaps_well(crowd):
    pairs = [frozenset(pair) for pair in zip(*close_pairs(crowd), strict=True)]
    assert len(pairs) == len(set(pairs))
    for first, second in np.argwhere(np.triu(iou(crowd[:, None], crowd[None]), 1) > 0.5):
        assert {first, second} in pairs


@given(crowds)
def test_suppression_keeps_the_best_and_leaves_no_duplicates(crowd):
    kept = suppress_duplicates(detections(crowd))
    assert kept.scores[0] == 0.9
    assert np.triu(iou(kept.boxes[:, None], kept.boxes[None]), 1).max() <= 0.5
    assert len(suppress_duplicates(kept)) == len(kept)


def test_no_box_is_dropped_among_a_hundred_thousand():
    x, y = np.mgrid[:400, :250].reshape(2, -1) * [[10], [22]]
    cars = np.column_stack([x, y, np.tile([18, 8, np.pi / 2], (len(x), 1))])
    assert len(suppress_duplicates(detections(np.concatenate([cars, cars + 0.02])))) == 100_000


@given(st.integers(0, 1000), st.sampled_from([128, 256, 512]))
def test_an_object_found_by_several_tiles_is_given_out_once(seed, size):
    random, image = np.random.default_rng(seed), Rect(0, 0, 1100, 900)
    centres = np.mgrid[64:1050:64, 64:850:64].reshape(2, -1).T.repeat(4, axis=0)
    rows = np.column_stack([centres, np.tile([40, 14, 0.7], (len(centres), 1))])
    found = detections(rows, scores=random.uniform(0.3, 1, len(rows)))
    cells = centres + random.uniform(-15, 15, centres.shape)
    tiles, nothing = tiles_over([image], image, Tiling(size)), Detections.joined()
    merger = SeamMerger(nothing, nothing)
    final = Detections.joined(
        [merger.add(t.square, found[t.core.holds(cells)], is_last=t is tiles[-1]) for t in tiles]
    )
    assert sorted(final.scores) == sorted(found.scores.reshape(-1, 4).max(axis=1))

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from orient_detect.boxes import Detections, corners
from orient_detect.card import Card
from orient_detect_training.datasets import read_dataset
from orient_detect_training.datasets.labels import Dataset, LabelledImage
from orient_detect_training.scoring.calibration import count_thresholds, thresholds_to_lean_on
from orient_detect_training.scoring.evaluation import Evaluation
from orient_detect_training.scoring.metrics import full_summary
from orient_detect_training.scoring.mistakes import Mistakes
from support.datasets import dota_lines, drawn_dota, write_image, write_text

CARD = Card("test", "vodet-light", ("boat", "car"))


def box(x, degrees=0, shift=0):
    return [100 * x + 50 + shift, 50, 40, 10, np.radians(degrees)]


@pytest.fixture
def evaluation(tmp_path):
    """Boats at 0 to 3, a difficult boat at 4, and a car at 5."""
    lines = dota_lines({"boat": np.array([box(x) for x in range(5)]), "car": np.array([box(5)])})
    lines[4] = lines[4][:-1] + "1"
    write_image(tmp_path / "images" / "a.png", np.zeros((3, 100, 800), np.uint8))
    write_text(tmp_path / "labelTxt" / "a.txt", "\n".join(lines))
    boats = [
        (box(0, degrees=178), 0.9),  # right, across the boundary of the angle
        (box(4), 0.85),  # on the difficult one
        (box(0), 0.8),  # a second box on the first
        (box(1, shift=10), 0.7),  # an overlap of 0.6
        (box(5), 0.6),  # on the car
        (box(2), 0.3),
    ]
    rows, scores = map(np.array, zip(*boats, strict=True))
    found = Detections(rows, scores, np.zeros(len(rows), int))
    return Evaluation(read_dataset(tmp_path, for_training=False), [found])


def test_the_figures_are_those_worked_out_on_paper(evaluation):
    summary = full_summary(evaluation, CARD, 0.5)
    boat = summary["classes"]["boat"]
    assert boat["ap50"] == pytest.approx(100 * (1 + 2 / 3 + 3 / 5) / 4, abs=0.05)
    assert boat["ap75"] == pytest.approx(100 * (1 + 2 / 5) / 4, abs=0.05)
    assert boat["voc07"]["ap50"] == pytest.approx(100 * (3 + 3 * 2 / 3 + 2 * 3 / 5) / 11, abs=0.05)
    assert boat["ap75"] * 0.9 < boat["ap50_95"] < boat["ap50"]
    assert (boat["precision"], boat["recall"], boat["count_error"]) == (50, 50, 0)
    assert (boat["angle_error"], boat["best_threshold"]) == (1, 0.3)
    assert summary["ap50"] == pytest.approx(boat["ap50"] / 2, abs=0.1)


def test_the_confusion_matrix_accounts_for_every_label_and_box(evaluation):
    mistakes = Mistakes(evaluation, 0.5)
    assert mistakes.confusion().tolist() == [[2, 0, 2], [1, 0, 0], [1, 0, 0]]
    assert mistakes.surest_wrong_boxes(5)[0].words == "boat 0.80, no match"
    assert mistakes.furthest_misses(5)[0].box.tolist() == pytest.approx(box(3))


def test_calibration_puts_the_right_count_at_one_half(evaluation):
    card = Card("test", "vodet-light", CARD.classes, thresholds={"boat": 0.3, "car": 0.6})
    assert card.calibrated(np.array([0.3, 0.6]), np.array([0, 1])) == pytest.approx(0.5)
    assert card.lowest_raw_score(0.5) == pytest.approx(0.3)
    thresholds = count_thresholds(CARD, evaluation)
    assert thresholds["boat"] == 0.45  # between the fourth box and the fifth, for four labels
    assert 0.14 < thresholds["car"] < 0.15  # one label and no box: it leans on all classes' 0.15


def scenes(boat_scenes, boat_scores=(0.4, 0.05), car_scores=(0.9, 0.5)):
    """120 boats, and 120 cars in 30 scenes. Each has a right and a false box, with these scores."""
    images, found = [], []
    for scene in range(30):
        labels = np.array([1] * 4 + [0] * (120 // boat_scenes) * (scene < boat_scenes))
        boxes = np.array([box(x) for x in range(len(labels))])
        place = corners(boxes), boxes, labels, np.zeros(len(labels), bool)
        images.append(LabelledImage(Path(f"{scene}.png"), (20_000, 100), *place, None))
        right, false = np.array([boat_scores, car_scores])[labels].T
        beside = Detections(boxes + np.array([0, 40, 0, 0, 0]), false, labels)
        found.append(Detections.joined([Detections(boxes, right, labels), beside]))
    return Evaluation(Dataset(CARD.classes, images, ()), found)


@pytest.mark.parametrize(("boat_scenes", "low", "high"), [(1, 0.4, 0.5), (30, 0.2, 0.3)])
def test_one_scene_alone_does_not_set_a_common_class_s_threshold(boat_scenes, low, high):
    """Boats are counted right at about 0.22, cars at about 0.7, and all together at 0.45."""
    assert low < count_thresholds(CARD, scenes(boat_scenes))["boat"] < high


def test_taught_scenes_tell_the_classes_apart_and_withheld_ones_set_the_level():
    card = replace(CARD, classes=(*CARD.classes, "unlabelled"), thresholds={"unlabelled": 0.123})
    taught = scenes(30)
    same = thresholds_to_lean_on(card, taught, scenes(1))
    assert same["boat"] < 0.3 < 0.6 < same["car"]
    less_sure = thresholds_to_lean_on(card, taught, scenes(1, (0.1, 0.01), (0.45, 0.1)))
    assert 0.01 < less_sure["boat"] < 0.1 < less_sure["car"] < 0.45
    assert less_sure["unlabelled"] == 0.123


def test_the_command_scores_a_model_and_its_report_keeps_text_as_text(cli, tmp_path):
    data = drawn_dota(tmp_path / "data", rename={"small-vehicle": "<script>"})
    summary = json.loads(cli("evaluate", "--data", data, "--json", "--report", tmp_path / "r.html"))
    assert summary["classes"]["ship"]["ap50"] > 90
    assert summary["classes"]["<script>"]["ap50"] == 0
    page = (tmp_path / "r.html").read_text()
    assert "<script>" not in page
    assert all(part in page for part in ("&lt;script&gt;", "<polyline", "data:image/jpeg"))
    assert "VOC07" in cli("evaluate", "--data", data)


@pytest.mark.parametrize("step", [3, pytest.param(1, marks=pytest.mark.slow)])
def test_the_scores_agree_with_an_independent_scorer(cli, real_data, tmp_path, step):
    val, found = tmp_path / "val", tmp_path / "found"
    for part in ("images", "labelTxt"):
        (val / part).mkdir(parents=True)
        for path in sorted((real_data / "dota" / "val" / part).iterdir())[::step]:
            shutil.copy(path, val / part)
    cli("detect", val / "images", "-o", found, "--format", "dota", "--conf", 0.01)
    scorer = [sys.executable, real_data.parent / "tools" / "score.py", val / "labelTxt", found]
    *rows, last = subprocess.check_output(scorer, text=True).splitlines()
    ours = json.loads(cli("evaluate", "--data", val, "--json"))["classes"]
    assert json.loads(last)["core_ap50"] >= 80
    for name, _, _, ap50, _, ap75 in map(str.split, rows):
        assert (ours[name]["ap50"], ours[name]["ap75"]) == pytest.approx(
            (float(ap50), float(ap75)), abs=1
        )

"""Figures from an evaluation. Shares are in percent and angles in degrees."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from orient_detect.boxes import Floats, Ints
from orient_detect.card import Card

from ..datasets.labels import is_squarish
from .evaluation import Evaluation, Ranking

_IOUS = [percent / 100 for percent in range(50, 100, 5)]


def curve(ranking: Ranking) -> tuple[Floats, Floats]:
    """Recall and precision after each detection, from 0 to 1."""
    true = np.cumsum(ranking.hits)
    return true / ranking.label_count, true / np.arange(1, len(true) + 1)


def ap_voc12(ranking: Ranking) -> float:
    """The area under the precision envelope."""
    envelope = np.maximum.accumulate(curve(ranking)[1][::-1])[::-1]
    return float(100 * envelope[ranking.hits].sum() / ranking.label_count)


def ap_voc07(ranking: Ranking) -> float:
    """The mean of the best precision at eleven levels of recall."""
    recall, precision = curve(ranking)
    best = [precision[recall >= level / 10].max(initial=0) for level in range(11)]
    return float(100 * np.mean(best))


def precision_summary(
    evaluation: Evaluation, average_precision: Callable[[Ranking], float] = ap_voc12
) -> dict[str, Any]:
    by_iou = {least: evaluation.rankings(least) for least in _IOUS}
    classes = {}
    for name in by_iou[0.5]:
        aps = {least: average_precision(rankings[name]) for least, rankings in by_iou.items()}
        classes[name] = {"ap50": aps[0.5], "ap75": aps[0.75], "ap50_95": _mean(aps.values())}
    return {
        **{
            key: round(_mean(row[key] for row in classes.values()), 1)
            for key in ("ap50", "ap75", "ap50_95")
        },
        "classes": {
            name: {"labels": by_iou[0.5][name].label_count}
            | {key: round(value, 1) for key, value in row.items()}
            for name, row in classes.items()
        },
    }


def full_summary(evaluation: Evaluation, card: Card, threshold: float) -> dict[str, Any]:
    """Average precision by both rules, and how each class does at `threshold`."""
    summary, voc07 = precision_summary(evaluation), precision_summary(evaluation, ap_voc07)
    classes, voc07_classes = summary.pop("classes"), voc07.pop("classes")
    for name, ranking in evaluation.rankings(0.5).items():
        counted = ranking.scores >= threshold
        found, true = int(counted.sum()), int(ranking.hits[counted].sum())
        errors = angle_errors(evaluation, ranking.rows[counted & ranking.hits])
        has_angle = len(errors) and name not in card.round_classes
        del voc07_classes[name]["labels"]
        classes[name] |= {
            "voc07": voc07_classes[name],
            "found": found,
            "precision": round(100 * true / found, 1) if found else None,
            "recall": round(100 * true / ranking.label_count, 1),
            "count_error": round(100 * (found / ranking.label_count - 1), 1),
            "angle_error": round(_mean(errors), 1) if has_angle else None,
            "best_threshold": _best_threshold(ranking),
        }
    return {**summary, "voc07": voc07, "threshold": threshold, "classes": classes}


def angle_errors(evaluation: Evaluation, rows: Ints) -> Floats:
    """Between detections and their labels. A near-square may be turned by a right angle."""
    truth = evaluation.truth.boxes[evaluation.in_class.targets[rows]]
    period = np.where(is_squarish(truth), 90, 180)
    turns = np.degrees(evaluation.found.boxes[rows, 4] - truth[:, 4])
    errors: Floats = np.abs((turns + period / 2) % period - period / 2)
    return errors


def _best_threshold(ranking: Ranking) -> float | None:
    """The score with the highest F1."""
    if not ranking.hits.any():
        return None
    recall, precision = curve(ranking)
    best = np.argmax(recall * precision / np.maximum(recall + precision, 1e-9))
    return float(np.floor(ranking.scores[best] * 100) / 100)


def _mean(values: Iterable[float]) -> float:
    return float(np.mean(list(values)))

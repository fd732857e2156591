"""Choose each class's threshold so that counts come out right."""

from collections.abc import Sequence

import numpy as np

from .evaluation import Evaluation, Ranking

_LIMITS = (0.08, 0.85)
_LABELS_FOR_HALF_TRUST = 50


def count_thresholds(classes: Sequence[str], evaluation: Evaluation) -> dict[str, float]:
    """The raw score at which false boxes and missed objects cancel out.

    A class with few labels leans on the threshold of all classes together, but only upwards: twenty
    boxes for two labels show that a threshold is too low, however few the labels are.
    """
    rankings = evaluation.rankings(0.5)
    pooled = _balancing_score(list(rankings.values()))
    thresholds = dict.fromkeys(classes, pooled)
    for name in rankings.keys() & classes:
        ranking = rankings[name]
        trust = ranking.label_count / (ranking.label_count + _LABELS_FOR_HALF_TRUST)
        own = _balancing_score([ranking])
        thresholds[name] = max(own, trust * own + (1 - trust) * pooled)
    return {name: round(threshold, 3) for name, threshold in thresholds.items()}


def _balancing_score(rankings: Sequence[Ranking]) -> float:
    scores = -np.sort(-np.concatenate([ranking.scores for ranking in rankings]))
    wanted = sum(ranking.label_count for ranking in rankings)
    return float(np.clip(scores[wanted - 1] if len(scores) >= wanted else 0, *_LIMITS))

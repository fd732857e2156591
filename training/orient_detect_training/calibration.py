"""Choose each class's threshold so that counts come out right."""

from collections.abc import Mapping, Sequence

import numpy as np

from .evaluation import Ranking

_LIMITS = (0.15, 0.7)
_LABELS_FOR_HALF_TRUST = 50


def count_thresholds(classes: Sequence[str], rankings: Mapping[str, Ranking]) -> dict[str, float]:
    """The raw score at which false boxes and missed objects cancel out.

    A class with few labels leans on the threshold of all classes together.
    """
    if not rankings:
        return {}
    pooled = _balancing_score(list(rankings.values()))
    thresholds = dict.fromkeys(classes, pooled)
    for name, ranking in rankings.items():
        trust = ranking.label_count / (ranking.label_count + _LABELS_FOR_HALF_TRUST)
        thresholds[name] = trust * _balancing_score([ranking]) + (1 - trust) * pooled
    return {name: round(threshold, 3) for name, threshold in thresholds.items()}


def _balancing_score(rankings: Sequence[Ranking]) -> float:
    scores = -np.sort(-np.concatenate([ranking.scores for ranking in rankings]))
    wanted = sum(ranking.label_count for ranking in rankings)
    return float(np.clip(scores[wanted - 1] if len(scores) >= wanted else 0, *_LIMITS))

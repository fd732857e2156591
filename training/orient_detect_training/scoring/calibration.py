"""Choose each class's threshold so that counts come out right."""

from collections.abc import Sequence

import numpy as np

from orient_detect.card import Card

from .evaluation import Evaluation, Ranking

_LIMITS = (0.08, 0.85)
_LABELS_FOR_HALF_TRUST = 25
_NEARLY_RIGHT = 0.05


def count_thresholds(card: Card, evaluation: Evaluation) -> dict[str, float]:
    """The raw score at which false boxes and missed objects cancel out.

    A class with few labels leans on the threshold of all classes together, but only upwards: twenty
    boxes for two labels show that a threshold is too low, however few the labels are. A class
    that has a threshold on `card` leans on that one.
    """
    rankings = evaluation.rankings(0.5)
    pooled = _balancing_score(list(rankings.values()))
    thresholds = dict.fromkeys(card.classes, pooled) | card.thresholds
    for name in rankings.keys() & card.classes:
        own, labels = _balancing_score([rankings[name]]), rankings[name].label_count
        trust = labels / (labels + _LABELS_FOR_HALF_TRUST)
        blend = trust * own + (1 - trust) * thresholds[name]
        thresholds[name] = blend if name in card.thresholds else max(own, blend)
    return {name: round(threshold, 3) for name, threshold in thresholds.items()}


def _balancing_score(rankings: Sequence[Ranking]) -> float:
    """The middle of the scores at which the count is nearly right.

    A good model gives few boxes a middling score, so where the count is exactly right is chance.
    """
    scores = -np.sort(-np.concatenate([ranking.scores for ranking in rankings]))
    wanted = sum(ranking.label_count for ranking in rankings)
    slack = int(_NEARLY_RIGHT * wanted)
    ends = [scores[row] if row < len(scores) else 0 for row in (wanted - slack - 1, wanted + slack)]
    return float(np.clip(np.mean(ends), *_LIMITS))

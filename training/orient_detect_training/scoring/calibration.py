"""Choose each class's threshold so that counts come out right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from orient_detect.card import Card

from .evaluation import Evaluation, Ranking

_LIMITS = (0.08, 0.85)
_LABELS_FOR_HALF_TRUST = 25
_MANY_SCENES, _MANY_LABELS = 20, 100
_SCENES_FOR_HALF_TRUST = 5  # 2 to 15 do as well when the withheld scenes are split in halves
_NEARLY_RIGHT = 0.05


def count_thresholds(card: Card, evaluation: Evaluation) -> dict[str, float]:
    """The raw score at which false boxes and missed objects cancel out.

    A class with few labels leans on the threshold of all classes together, but only upwards: twenty
    boxes for two labels show that a threshold is too low, however few the labels are. A class
    that has a threshold on `card` leans on that one. In a dataset of many scenes, such a class or
    a common one leans either way, as far as its labels come from only a few of them.
    """
    rankings = evaluation.rankings(0.5)
    pooled = _balancing_score(list(rankings.values()))
    thresholds = dict.fromkeys(card.classes, pooled) | card.thresholds
    # Chips of a map are not scenes: they show the very imagery that the model is meant for.
    scenes = {image.scene for image in evaluation.dataset.images if not image.is_map_chip}
    has_many_scenes = len(scenes) >= _MANY_SCENES
    for name in rankings.keys() & card.classes:
        own, labels = _balancing_score([rankings[name]]), rankings[name].label_count
        trust = labels / (labels + _LABELS_FOR_HALF_TRUST)
        may_fall = name in card.thresholds or (has_many_scenes and labels >= _MANY_LABELS)
        if has_many_scenes and may_fall:
            spread = _effective_scenes(evaluation, name)
            trust *= spread / (spread + _SCENES_FOR_HALF_TRUST)
        blend = trust * own + (1 - trust) * thresholds[name]
        thresholds[name] = blend if may_fall else max(own, blend)
    return {name: round(threshold, 3) for name, threshold in thresholds.items()}


def thresholds_to_lean_on(card: Card, taught: Evaluation, withheld: Evaluation) -> dict[str, float]:
    """How the classes' thresholds differ on the many taught scenes, at the withheld ones' level.

    Most withheld labels of a class come from two or three scenes. Both evaluations have raw scores.
    """
    fitted = replace(card, thresholds=count_thresholds(replace(card, thresholds={}), taught))
    level = _balancing_score(list(withheld.calibrated(fitted).rankings(0.5).values()))
    moved = dict(zip(card.classes, fitted.raw_scores(level).tolist(), strict=True))
    return card.thresholds | {name: moved[name] for name in taught.rankings(0.5)}


def _effective_scenes(evaluation: Evaluation, name: str) -> float:
    """Kish's sample size. Labels of one scene share its light and its labeller's habits."""
    dataset = evaluation.dataset
    is_counted = (evaluation.truth.labels == dataset.classes.index(name)) & ~evaluation.ignored
    counts = Counter(dataset.images[i].scene for i in evaluation.truth_images[is_counted])
    return counts.total() ** 2 / sum(count**2 for count in counts.values())


def _balancing_score(rankings: Sequence[Ranking]) -> float:
    """The middle of the scores at which the count is nearly right.

    A good model gives few boxes a middling score, so where the count is exactly right is chance.
    """
    scores = -np.sort(-np.concatenate([ranking.scores for ranking in rankings]))
    wanted = sum(ranking.label_count for ranking in rankings)
    slack = int(_NEARLY_RIGHT * wanted)
    ends = [scores[row] if row < len(scores) else 0 for row in (wanted - slack - 1, wanted + slack)]
    return float(np.clip(np.mean(ends), *_LIMITS))

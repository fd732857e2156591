"""A model's card: what it finds, at which scale, from which data and on which terms."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np

from .boxes import Floats, Ints

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Card:
    name: str
    architecture: str
    classes: tuple[str, ...]
    angle_coding: str | None = None  # MGAR only
    round_classes: tuple[str, ...] = ()  # these get no bearing
    gsd_m: float | None = None  # None: the model runs at the imagery's own pixel size
    coarsest_gsd_m: float | None = None
    thresholds: dict[str, float] = field(default_factory=dict)  # the raw score that counts as 0.5
    data: str = ""
    terms: str = ""
    parent: str | None = None
    training: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Self:
        tuples: dict[str, Any] = {key: tuple(values[key]) for key in ("classes", "round_classes")}
        return cls(**values | tuples)

    @property
    def is_light(self) -> bool:
        return self.architecture.endswith("-light")

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2, ensure_ascii=False)

    def calibrated(self, raw_scores: Floats, labels: Ints) -> Floats:
        """Scores with their odds scaled so that each class's threshold lands on 0.5."""
        return odds_scaled(raw_scores, 1 / self._threshold_odds()[labels])

    def raw_scores(self, score: float) -> Floats:
        """For each class, the raw score that becomes `score`."""
        return odds_scaled(np.array(score), self._threshold_odds())

    def lowest_raw_score(self, score: float) -> float:
        """No raw score below this reaches `score` in any class."""
        return float(self.raw_scores(score).min())

    def _threshold_odds(self) -> Floats:
        thresholds: Floats = np.array([self.thresholds.get(name, 0.5) for name in self.classes])
        return thresholds / (1 - thresholds)


def odds_scaled(scores: Floats, factors: Floats) -> Floats:
    return scores * factors / (scores * factors + (1 - scores))

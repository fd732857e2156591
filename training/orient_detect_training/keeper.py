"""Keep the best model of a run, and write it and the checkpoint as the run goes."""

import json
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from orient_detect.boxes import Pixels
from orient_detect.card import Card
from orient_detect.networks.weights import weight_bytes

from .checkpoint import Checkpoint
from .export import save_model
from .learner import Learner
from .validation import Validator, merit

_CHECKPOINT_SECONDS = 20
_FIRST_EXPORT_SECONDS = 60
_EXPORT_SECONDS = 1200
_SHORTEST_GAP_SECONDS = 10
_LATER_IS_BETTER = 0.97  # scores on a few labels waver, and a longer training is the safer bet


class Keeper:
    def __init__(
        self, card: Card, validator: Validator, output: Path, crops: Sequence[Pixels]
    ) -> None:
        """`crops` are like what the model will see, and set the ranges of its 8-bit form."""
        self._crops = crops
        self._card, self._validator, self._output = card, validator, output
        self.checkpoint = Checkpoint(output, card)
        self._best: dict[str, Any] = {"merit": -math.inf}
        self._is_written, self._last_step, self._next_validation = False, 0.0, 0.0

    def resume(self, state: dict[str, Any]) -> None:
        self._best, self._last_step = state["best"], state["spent"]["seconds"]

    def after_step(
        self, learner: Learner, record: dict[str, Any], *, is_last: bool
    ) -> dict[str, Any] | None:
        """Returns the scores, if they were measured now. `record` is for the model's card."""
        before, now = self._last_step, learner.spent.seconds
        self._last_step, scores = now, None
        must_export = is_last or _exports_by(before) < _exports_by(now)
        is_due = self._validator.is_withheld and now > max(
            self._next_validation, _SHORTEST_GAP_SECONDS
        )
        if must_export or is_due:
            scores = self._validate(learner, record)
        if must_export or before // _CHECKPOINT_SECONDS < now // _CHECKPOINT_SECONDS:
            # First, so that a model on disk can always be resumed.
            self.checkpoint.save({**learner.state_dict(), "best": self._best})
        if must_export and not self._is_written:
            card = Card.from_dict(json.loads(self._best["card"]))
            save_model(self._best["weights"], card, self._output, self._crops)
            self._is_written = True
        if is_last:
            self.checkpoint.path.unlink()
        return scores

    def _validate(self, learner: Learner, record: dict[str, Any]) -> dict[str, Any]:
        started, now = time.monotonic(), learner.spent.seconds
        card = replace(self._card, training={**record, **self._card.training})
        card = self._validator(learner.averaged, card)
        # The gaps widen, so that a long run spends next to nothing on this.
        self._next_validation = now + max(
            _SHORTEST_GAP_SECONDS, 20 * (time.monotonic() - started), now / 6
        )
        worth = merit(card.scores)
        if worth >= _LATER_IS_BETTER * self._best["merit"] or not self._validator.can_choose:
            self._best = {
                "merit": max(worth, self._best["merit"]),
                "card": card.to_json(),
                "weights": weight_bytes(learner.averaged),
            }
            self._is_written = False
        return card.scores


def _exports_by(seconds: float) -> int:
    """The first comes early, so that a killed run leaves a model. Each takes a second or two."""
    early = sum(seconds >= _FIRST_EXPORT_SECONDS * factor for factor in (1, 4, 10))
    return early + int(seconds // _EXPORT_SECONDS)

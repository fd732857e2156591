"""A model beside its parent on the same held-out ground, in an analyst's words."""

import math
from typing import Any

from orient_detect.settings import DEFAULT_CONFIDENCE

from .evaluation import Evaluation

Tallies = dict[str, dict[str, int]]

_FEWEST_LABELS_TO_TELL = 20
_VERDICTS = {
    "unknown": "Too few labels to tell whether it helped: {labels} could be held out, and that "
    "takes {fewest}. Review more ground and train again.",
    "first": "It makes {after} mistakes on {labels} objects that it has not seen.",
    "better": "Better: {after} mistakes on {labels} objects that it has not seen, down from "
    "{before}.",
    "worse": "Worse: {after} mistakes on {labels} objects that it has not seen, up from {before}. "
    "Keep the old model, or check the labels and train for longer.",
    "same": "No clear change: {after} mistakes on {labels} objects that it has not seen, against "
    "{before} before.",
}


def tallies(evaluation: Evaluation) -> Tallies:
    """For each class, the objects found and missed, and the false boxes."""
    rows = {}
    for name, ranking in evaluation.rankings(0.5).items():
        hits = ranking.hits[ranking.scores >= DEFAULT_CONFIDENCE]
        found = int(hits.sum())
        rows[name] = {
            "found": found,
            "missed": ranking.label_count - found,
            "false": len(hits) - found,
        }
    return rows


def comparison(before: Tallies | None, after: Tallies) -> dict[str, Any]:
    """A change counts if it is over twice what chance would give to two such counts of mistakes."""
    labels = sum(row["found"] + row["missed"] for row in after.values())
    old, new = (sum(r["missed"] + r["false"] for r in t.values()) for t in (before or {}, after))
    if labels < _FEWEST_LABELS_TO_TELL:
        verdict = "unknown"
    elif before is None:
        verdict = "first"
    elif abs(old - new) <= 2 * math.sqrt(old + new):
        verdict = "same"
    else:
        verdict = "better" if new < old else "worse"
    figures = {"labels": labels, "fewest": _FEWEST_LABELS_TO_TELL, "before": old, "after": new}
    table = [["class", "", "found", "missed", "false", "count error"]]
    for name, row in after.items():
        table += [[name, "before", *_cells(before[name])]] if before else []
        table += [[name, "after", *_cells(row)]]
    return {"verdict": verdict, "sentence": _VERDICTS[verdict].format(**figures), "table": table}


def _cells(row: dict[str, int]) -> list[str]:
    error = (row["false"] - row["missed"]) / (row["found"] + row["missed"])
    return [str(row["found"]), str(row["missed"]), str(row["false"]), f"{error:+.0%}"]

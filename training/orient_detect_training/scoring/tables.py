"""A summary as rows of text, for the terminal and for the report. The first row is the heading."""

from typing import Any

_PRECISIONS = {"ap50": "AP50", "ap75": "AP75", "ap50_95": "AP50:95"}
_COLUMNS = {
    "labels": ("labels", "{}"),
    "found": ("found", "{}"),
    **{key: (title, "{:.1f}") for key, title in _PRECISIONS.items()},
    "precision": ("precision", "{:.0f}%"),
    "recall": ("recall", "{:.0f}%"),
    "count_error": ("count error", "{:+.0f}%"),
    "angle_error": ("angle error", "{:.1f}°"),
    "best_threshold": ("best threshold", "{:.2f}"),
}


def aligned(rows: list[list[str]]) -> str:
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([r[0].ljust(first), *map(str.rjust, r[1:], rest)]) for r in rows)


def headline(summary: dict[str, Any]) -> list[list[str]]:
    rules = {"VOC12": summary, "VOC07": summary["voc07"]}
    return [
        ["all classes", *_PRECISIONS.values()],
        *([rule, *(f"{row[key]:.1f}" for key in _PRECISIONS)] for rule, row in rules.items()),
    ]


def class_table(summary: dict[str, Any]) -> list[list[str]]:
    rows = [["class", *(title for title, _ in _COLUMNS.values())]]
    for name, row in summary["classes"].items():
        cells = (
            "-" if row[k] is None else form.format(row[k]) for k, (_, form) in _COLUMNS.items()
        )
        rows.append([name, *cells])
    return rows

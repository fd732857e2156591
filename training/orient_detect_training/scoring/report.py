"""An evaluation as one HTML file that needs nothing beside it."""

import base64
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from orient_detect.boxes import Floats, corners
from orient_detect.card import Card
from orient_detect.whole_file import write_whole

from ..feed.crops import Crop
from .evaluation import Evaluation, Ranking
from .metrics import curve
from .mistakes import Mistake, Mistakes
from .tables import class_table, headline

_PICTURES = 12
_PICTURE_SIDE = 224
_CURVE_POINTS = 200


def write_report(evaluation: Evaluation, summary: dict[str, Any], card: Card, path: Path) -> None:
    threshold = summary["threshold"]
    mistakes = Mistakes(evaluation, threshold)
    matrix = mistakes.confusion()
    used = np.flatnonzero((matrix + matrix.T)[:-1].any(axis=1)).tolist()
    strict = evaluation.rankings(0.75)
    groups = {
        "The surest wrong boxes": mistakes.surest_wrong_boxes(_PICTURES),
        "The furthest misses": mistakes.furthest_misses(_PICTURES),
    }
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
    page = templates.get_template("report.html").render(
        model=card.name,
        image_count=len(evaluation.dataset.images),
        threshold=threshold,
        tables=[headline(summary), class_table(summary)],
        curves={
            name: (_polyline(ranking), _polyline(strict[name]))
            for name, ranking in evaluation.rankings(0.5).items()
        },
        names=[evaluation.dataset.classes[label] for label in used],
        matrix=matrix[np.ix_([*used, -1], [*used, -1])].tolist(),
        galleries={
            title: [_picture(evaluation, mistake, threshold) for mistake in group]
            for title, group in groups.items()
        },
    )
    write_whole(path, page.encode())


def _polyline(ranking: Ranking) -> str:
    """In a square of 100 whose y axis points down."""
    recall, precision = curve(ranking)
    points = 100 * np.column_stack([recall, 1 - precision])
    rising = points[ranking.hits]
    return _points(rising[:: len(rising) // _CURVE_POINTS + 1])


def _picture(evaluation: Evaluation, mistake: Mistake, threshold: float) -> dict[str, Any]:
    image = evaluation.dataset.images[mistake.image]
    scale = min(_PICTURE_SIDE / (2 * mistake.box[2]), 3)
    shift = _PICTURE_SIDE / 2 - scale * mistake.box[:2]
    crop = Crop.of(image).placed(np.column_stack([scale * np.eye(2), shift]), _PICTURE_SIDE)
    jpeg = cv2.imencode(".jpg", cv2.cvtColor(crop.pixels, cv2.COLOR_RGB2BGR))[1]

    def outlines(boxes: Floats) -> list[str]:
        points = corners(boxes) * scale + shift
        is_seen = ((points.max(axis=1) > 0) & (points.min(axis=1) < _PICTURE_SIDE)).all(axis=1)
        return list(map(_points, points[is_seen]))

    found = evaluation.found
    shown = (evaluation.found_images == mistake.image) & (found.scores >= threshold)
    return {
        "jpeg": base64.b64encode(jpeg.tobytes()).decode(),
        "side": _PICTURE_SIDE,
        "outlines": {
            "label": outlines(image.boxes),
            "found": outlines(found.boxes[shown]),
            "mistake": outlines(mistake.box[None]),
        },
        "words": mistake.words,
        "image": image.path.name,
    }


def _points(points: Floats) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)

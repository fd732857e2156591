"""A layer's classes, in the order that gives them their number keys."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence

from qgis.core import QgsVectorLayer

from .style import add_to_legend

_PROPERTY = "orient_detect/classes"


def classes_of(layer: QgsVectorLayer) -> list[str]:
    return split_classes(layer.customProperty(_PROPERTY, ""))


def set_classes(layer: QgsVectorLayer, names: Iterable[str]) -> None:
    layer.setCustomProperty(_PROPERTY, joined_classes(dict.fromkeys(names)))


def add_classes(layer: QgsVectorLayer, names: Iterable[str], of_model: Sequence[str] = ()) -> None:
    """The commonest of `names` get the lowest free numbers."""
    known = classes_of(layer)
    if new := [name for name, _ in Counter(names).most_common() if name not in known]:
        add_to_legend(layer, new, of_model)
        set_classes(layer, known + new)


def tidy_class(typed: str) -> str:
    """As training would read it, so that a trained model's boxes join the same class."""
    return " ".join(typed.split()).casefold()


def joined_classes(names: Iterable[str]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()


def split_classes(text: str) -> list[str]:
    return [name for row in csv.reader(io.StringIO(text), skipinitialspace=True) for name in row]

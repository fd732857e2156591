"""A layer's classes, in the order that gives them their number keys."""

import csv
import io
from collections.abc import Iterable, Sequence

from qgis.core import QgsVectorLayer

from .style import add_to_legend

_PROPERTY = "orient_detect/classes"
_FIRST_OWN_COLOUR = 7  # the user's classes start away from the colours of ships and cars


def classes_of(layer: QgsVectorLayer) -> list[str]:
    return split_classes(layer.customProperty(_PROPERTY, ""))


def set_classes(layer: QgsVectorLayer, names: Iterable[str]) -> None:
    layer.setCustomProperty(_PROPERTY, joined_classes(dict.fromkeys(names)))


def add_classes(layer: QgsVectorLayer, names: Iterable[str], of_model: Sequence[str] = ()) -> None:
    """A model's class has the same colour in every layer."""
    known = classes_of(layer)
    if new := sorted(set(names) - set(known)):
        own = {name: _FIRST_OWN_COLOUR + len(known) + place for place, name in enumerate(new)}
        add_to_legend(layer, {n: of_model.index(n) if n in of_model else own[n] for n in new})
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

"""Accept, reject and reclassify boxes. Each review goes straight into the layer's file."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from qgis.core import (
    Qgis,
    QgsExpression,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsVectorLayer,
)

from ..translation import tr
from .classes import classes_of, set_classes
from .detection_layer import check_saved, opened_table, path_of, show_changes
from .errors import PluginError
from .reviewed_areas import add_area, check_all_shown, remove_area, rename_in_areas
from .sliced import Work
from .style import rename_in_legend

Changes = dict[int, dict[str, str]]  # by the box's id and then the field

_BOXES_AT_ONCE = 200


@dataclass
class Review:
    """What it takes to undo one."""

    before: Changes = field(default_factory=dict)
    area: int | None = None


def save_edits(layer: QgsVectorLayer) -> None:
    if layer.isModified() and not layer.commitChanges(stopEditing=False):
        sentence = tr("The edits to {} could not be saved ({}); mend or discard them.")
        raise PluginError(sentence.format(layer.name(), layer.commitErrors()[0]))


def judged(
    layer: QgsVectorLayer, ids: Sequence[int], review: Review, *, status: str, name: str = ""
) -> Work:
    """`status` is accepted or rejected. With `name`, the boxes also get that class."""

    def change(box: QgsFeature) -> dict[str, str]:
        kept = box["status"] if box["status"] == "drawn" and status == "accepted" else status
        return {"status": kept, "class": name} if name else {"status": kept}

    for start in range(0, len(ids), 10 * _BOXES_AT_ONCE):
        request = _without_shapes().setFilterFids(ids[start : start + 10 * _BOXES_AT_ONCE])
        yield from _written(layer, (yield from _planned(layer, request, change, review)))
    show_changes(layer)


def marked(
    layer: QgsVectorLayer, area: QgsGeometry, classes: Sequence[str], review: Review
) -> Generator[None, None, int]:
    """Accepts the boxes of these classes that show in `area`, and returns how many show there."""
    check_all_shown(layer, classes)
    save_edits(layer)
    inside, shown = QgsGeometry.createGeometryEngine(area.constGet()), 0
    inside.prepareGeometry()

    def change(box: QgsFeature) -> dict[str, str]:
        nonlocal shown
        centre = box.geometry().centroid()
        if (
            box["class"] not in classes
            or centre.isNull()
            or not inside.intersects(centre.constGet())
        ):
            return {}
        shown += 1
        return {"status": "accepted"} if box["status"] == "detected" else {}

    changes = yield from _planned(layer, QgsFeatureRequest(area.boundingBox()), change, review)
    yield from _written(layer, changes)
    review.area = add_area(layer, area, classes)  # last, or a crash would make objects background
    show_changes(layer)
    return shown


def undone(layer: QgsVectorLayer, review: Review) -> Work:
    save_edits(layer)
    if review.area is not None:
        remove_area(layer, review.area)
    yield from _written(_whole(layer), review.before)
    show_changes(layer)


def renamed(layer: QgsVectorLayer, old: str, new: str) -> Work:
    """In the hidden boxes and the reviewed areas too. It is no review, so it accepts nothing."""

    def change(box: QgsFeature) -> dict[str, str]:
        return {"class": new, "status": "new" if box["status"] == "detected" else box["status"]}

    save_edits(layer)
    whole = _whole(layer)
    request = _without_shapes().setFilterExpression(
        QgsExpression.createFieldEqualityExpression("class", old)
    )
    yield from _written(whole, (yield from _planned(whole, request, change, Review())))
    rename_in_areas(layer, old, new, is_merged=new in classes_of(layer))
    rename_in_legend(layer, old, new)
    set_classes(layer, (new if name == old else name for name in classes_of(layer)))
    show_changes(layer)


def least_certain_first(layer: QgsVectorLayer) -> Generator[None, None, list[int]]:
    """The ids of the boxes that show and are not reviewed."""
    rows = []
    request = _without_shapes().setSubsetOfAttributes(["score", "status"], layer.fields())
    for box in layer.getFeatures(request):
        if box["status"] == "detected":
            rows.append((box["score"] or 0, box.id()))
        yield
    return [box for _, box in sorted(rows)]


def _whole(layer: QgsVectorLayer) -> QgsVectorLayer:
    """Without its filter."""
    return opened_table(path_of(layer), "detections", layer.crs())


def _without_shapes() -> QgsFeatureRequest:
    return QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)


def _planned(
    layer: QgsVectorLayer,
    request: QgsFeatureRequest,
    change: Callable[[QgsFeature], dict[str, str]],
    review: Review,
) -> Generator[None, None, Changes]:
    changes = {}
    for box in layer.getFeatures(request):
        values = change(box)
        if any(box[name] != value for name, value in values.items()):
            changes[box.id()] = values
            review.before[box.id()] = {name: box[name] for name in values}
        yield
    return changes


def _written(layer: QgsVectorLayer, changes: Changes) -> Work:
    provider, rows = layer.dataProvider(), iter(changes.items())
    columns = {name: provider.fields().indexOf(name) for name in ("class", "status")}
    while part := list(islice(rows, _BOXES_AT_ONCE)):
        values = {box: {columns[name]: value for name, value in row.items()} for box, row in part}
        check_saved(layer, provider.changeAttributeValues(values))
        yield

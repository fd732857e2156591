"""The ground on which every object of certain classes has a box, kept beside the boxes."""

from collections.abc import Sequence
from datetime import UTC, datetime

from qgis.core import Qgis, QgsFeature, QgsGeometry, QgsProject, QgsVectorLayer

from ..translation import tr
from .classes import joined_classes, split_classes
from .detection_layer import (
    AREAS_TABLE,
    add_on_top,
    check_saved,
    opened_table,
    path_of,
    show_changes,
)
from .errors import PluginError
from .filters import filter_of
from .run_records import source_of
from .style import style_reviewed_areas


def is_areas_layer(layer: QgsVectorLayer) -> bool:
    return f"layername={AREAS_TABLE}" in layer.source()


def areas_of(boxes: QgsVectorLayer) -> QgsVectorLayer:
    """The layer that is in the project, or else a new one that is not."""
    for layer in QgsProject.instance().mapLayers().values():
        if is_areas_layer(layer) and path_of(layer) == path_of(boxes):
            return layer
    areas = opened_table(path_of(boxes), AREAS_TABLE, boxes.crs())
    areas.setName(tr("Reviewed in {}").format(boxes.name()))
    areas.setDisplayExpression('"classes"')
    style_reviewed_areas(areas)
    return areas


def show_areas(boxes: QgsVectorLayer) -> None:
    areas = areas_of(boxes)
    if not areas.project() and next(areas.getFeatures(), None):
        add_on_top(areas)
    show_changes(areas)


def check_all_shown(boxes: QgsVectorLayer, classes: Sequence[str]) -> None:
    """In a reviewed area, an object whose box is hidden would be taught as background."""
    current = filter_of(boxes)
    if not classes:
        raise PluginError(tr("Choose at least one class."))
    is_plain = current and boxes.subsetString() == current.clause()
    if not current or not is_plain or current.min_length or current.max_length:
        raise PluginError(tr("A filter hides some boxes; clear all but the confidence first."))
    if hidden := sorted(set(classes) & set(current.hidden_classes)):
        raise PluginError(tr("The boxes of {} are hidden; show them.").format(", ".join(hidden)))


def add_area(boxes: QgsVectorLayer, shape: QgsGeometry, classes: Sequence[str]) -> int:
    areas, polygons = areas_of(boxes), QgsGeometry(shape)
    polygons.convertGeometryCollectionToSubclass(Qgis.GeometryType.Polygon)
    polygons.convertToMultiType()
    area = QgsFeature(areas.dataProvider().fields())
    area.setGeometry(polygons)
    area["classes"] = joined_classes(classes)
    area["source"] = source_of(boxes)
    area["time"] = datetime.now(UTC).isoformat(timespec="seconds")
    is_saved, added = areas.dataProvider().addFeatures([area])
    check_saved(areas, is_saved)
    show_areas(boxes)
    return int(added[0].id())


def remove_area(boxes: QgsVectorLayer, area: int) -> None:
    areas = areas_of(boxes)
    areas.dataProvider().deleteFeatures([area])  # the user may have done so already
    show_changes(areas)


def rename_in_areas(boxes: QgsVectorLayer, old: str, new: str, *, is_merged: bool) -> None:
    """Where two classes become one, ground stays reviewed for it only if it was for both."""
    areas, changes = areas_of(boxes), {}
    for area in areas.getFeatures():
        names = split_classes(area["classes"] or "")
        is_reviewed = old in names and (new in names or not is_merged)
        others = [name for name in names if name not in (old, new)]
        changes[area.id()] = joined_classes(others + [new] * is_reviewed)
    provider, column = areas.dataProvider(), areas.fields().indexOf("classes")
    check_saved(areas, provider.changeAttributeValues({k: {column: v} for k, v in changes.items()}))
    provider.deleteFeatures([area for area, names in changes.items() if not names])
    show_changes(areas)

"""Changes to single boxes. They go through QGIS's edit buffer, so its Undo takes them back."""

from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import NULL, QgsFeature, QgsVectorLayer, QgsVectorLayerUtils

from ..translation import tr
from .ground_box import Frame, GroundBox
from .run_records import source_of


def draw_box(layer: QgsVectorLayer, frame: Frame, box: GroundBox, name: str) -> None:
    values = {"class": name, "status": "drawn", "source": source_of(layer), **_measures(layer, box)}
    by_column = {layer.fields().indexOf(field): value for field, value in values.items()}
    with _one_step(layer, tr("Draw box")):
        layer.addFeature(QgsVectorLayerUtils.createFeature(layer, frame.shape(box), by_column))


def reshape_box(layer: QgsVectorLayer, feature: QgsFeature, frame: Frame, box: GroundBox) -> None:
    values = _measures(layer, box)
    if feature["bearing"] in (NULL, None):  # a round object has none
        values.pop("bearing", None)
    with _one_step(layer, tr("Change box")):
        layer.changeGeometry(feature.id(), frame.shape(box))
        for field, value in values.items():
            layer.changeAttributeValue(feature.id(), layer.fields().indexOf(field), value)


def reclassify_box(layer: QgsVectorLayer, feature: QgsFeature, name: str) -> None:
    with _one_step(layer, tr("Change class")):
        layer.changeAttributeValue(feature.id(), layer.fields().indexOf("class"), name)


def delete_box(layer: QgsVectorLayer, feature: QgsFeature) -> None:
    with _one_step(layer, tr("Delete box")):
        layer.deleteFeature(feature.id())


def _measures(layer: QgsVectorLayer, box: GroundBox) -> dict[str, float]:
    if not layer.crs().isValid():
        return {}
    width, length = sorted(round(side, 2) for side in (box.length, box.width))
    return {"length_m": length, "width_m": width, "bearing": box.bearing}


@contextmanager
def _one_step(layer: QgsVectorLayer, title: str) -> Iterator[None]:
    layer.beginEditCommand(title)
    yield
    layer.endEditCommand()
    layer.triggerRepaint()

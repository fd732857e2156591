"""Describe labels and imagery to the trainer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateTransform,
    QgsCsException,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorLayer,
)

from ..translation import tr
from .detection_layer import is_detection_layer, path_of
from .engine import Message
from .errors import PluginError
from .layer_copy import ID_FIELD, LayerCopy
from .names import raster_key
from .request import imagery_of
from .review import save_edits
from .reviewed_areas import areas_of
from .run_records import records_of

TRAINER_MODULE = "orient_detect_training.worker"
EVERYWHERE = "all"
BACKBONES = ("vodet-light", "mgar-light")  # to start from ImageNet, and from no model


def starting_point(choice: str) -> Message:
    return (
        {"parent": None, "arch": choice}
        if choice in BACKBONES
        else {"parent": choice, "arch": None}
    )


@dataclass(frozen=True)
class Material:
    layers: Sequence[QgsVectorLayer]
    rasters: Sequence[QgsRasterLayer]
    class_field: str = "class"  # of the layers that the dock did not make
    areas: QgsVectorLayer | str | None = None  # or EVERYWHERE; None is what the dock marked

    def described(
        self, scratch: Path, view: QgsMapSettings | None
    ) -> tuple[Message, list[LayerCopy]]:
        """The request, and the copies that must be made before it is sent."""
        if not self.layers:
            raise PluginError(tr("Choose a layer of labels. The Review tab makes one."))
        if not self.rasters:
            raise PluginError(tr("Choose the imagery that the labels lie on."))
        copies: list[LayerCopy] = []

        def copied(layer: QgsVectorLayer, *fields: str) -> str:
            copies.append(LayerCopy(layer, scratch / f"{len(copies)}.gpkg", fields))
            return str(copies[-1].path)

        areas = (
            copied(self.areas, "classes") if isinstance(self.areas, QgsVectorLayer) else self.areas
        )
        layers = []
        for layer in self.layers:
            if is_detection_layer(layer):
                place = self._in_its_file(layer)
            else:
                path = copied(layer, self.class_field, "status", "score", "source")
                place = {"path": path, "class_field": self.class_field, "id_field": ID_FIELD}
            layers.append({"name": layer.name(), "areas": areas, **place})
        imagery = [self._imagery(raster, view) for raster in self.rasters]
        return {"layers": layers, "imagery": imagery, "scratch": str(scratch)}, copies

    def _in_its_file(self, layer: QgsVectorLayer) -> Message:
        """The layer's filter hides the rejected boxes, which teach too."""
        save_edits(layer)
        save_edits(areas_of(layer))
        keys, key = list(map(raster_key, self.rasters)), layer.metadata().parentIdentifier()
        return {"path": str(path_of(layer)), "raster": keys.index(key) if key in keys else None}

    def _imagery(self, raster: QgsRasterLayer, view: QgsMapSettings | None) -> Message:
        """With the bands of the last run on it, so that training sees what the model saw."""
        own = [
            each for each in self.layers if each.metadata().parentIdentifier() == raster_key(raster)
        ]
        runs, labels = [run for layer in own for run in records_of(layer)], (own or self.layers)[0]
        to_raster = QgsCoordinateTransform(labels.crs(), raster.crs(), QgsProject.instance())
        try:
            near = to_raster.transformBoundingBox(labels.extent())
        except QgsCsException:
            near = QgsRectangle()
        return imagery_of(raster, view, near, (runs and runs[-1]["settings"]["bands"]) or None)

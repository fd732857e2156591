"""Choose what to train on: labels, imagery, and the ground that is fully labelled."""

from qgis.core import Qgis, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QSignalBlocker, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFormLayout

from ..core.detection_layer import is_detection_layer, raster_of
from ..core.material import EVERYWHERE, Material
from ..core.reviewed_areas import is_areas_layer
from ..translation import tr
from .layer_checks import LayerChecks


class MaterialForm(QObject):
    changed = pyqtSignal()

    def __init__(self, form: QFormLayout) -> None:
        """Its rows go into `form`."""
        super().__init__(form)
        self._form = form
        self.labels = LayerChecks(_holds_polygons, tr("Choose polygon layers"))
        self.rasters = LayerChecks(
            lambda layer: isinstance(layer, QgsRasterLayer), tr("Choose raster layers")
        )
        self.class_field = QComboBox(toolTip=tr("The field that holds each label's class"))
        self.areas = QComboBox(
            toolTip=tr("Only there does ground without a box count as background")
        )
        self.areas.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        form.addRow(tr("Labels"), self.labels)
        form.addRow(tr("Class field"), self.class_field)
        form.addRow(tr("Imagery"), self.rasters)
        form.addRow(tr("Fully labelled"), self.areas)
        self.labels.checkedItemsChanged.connect(self._on_labels)
        for signal in (
            self.rasters.checkedItemsChanged,
            self.class_field.activated,
            self.areas.activated,
        ):
            signal.connect(self.changed)

    def material(self) -> Material:
        areas = self.areas.currentData()
        if areas not in (None, EVERYWHERE):
            areas = QgsProject.instance().mapLayer(areas)
        field = self.class_field.currentText() or "class"
        return Material(self.labels.layers(), self.rasters.layers(), field, areas)

    def list_layers(self, labels: QgsVectorLayer | None, raster: QgsRasterLayer | None) -> None:
        """These two are ticked where nothing is."""
        self._usual_raster = raster
        self.labels.list_layers(self.labels.layers() or [labels])

    def _on_labels(self) -> None:
        layers = self.labels.layers()
        others = [layer for layer in layers if not is_detection_layer(layer)]
        chosen = self.class_field.currentText()
        names = list(dict.fromkeys(name for layer in others for name in layer.fields().names()))
        self.class_field.clear()
        self.class_field.addItems(
            sorted(names, key=lambda n: (n != chosen, n.casefold() != "class"))
        )
        for widget in (self.class_field, self._form.labelForField(self.class_field)):
            widget.setVisible(bool(others))

        chosen = self.areas.currentData()
        with QSignalBlocker(self.areas):
            self.areas.clear()
            self.areas.addItem(tr("Reviewed areas"))
            self.areas.addItem(tr("All of the imagery"), EVERYWHERE)
            for layer in filter(
                _holds_polygons, QgsProject.instance().layerTreeRoot().layerOrder()
            ):
                if layer not in layers and not is_detection_layer(layer):
                    self.areas.addItem(tr("The polygons of {}").format(layer.name()), layer.id())
            self.areas.setCurrentIndex(max(self.areas.findData(chosen), 0))
        own = [raster for layer in layers if (raster := raster_of(layer)) is not None]
        self.rasters.list_layers(self.rasters.layers() + own or [self._usual_raster])


def _holds_polygons(layer: QgsMapLayer) -> bool:
    is_vector = isinstance(layer, QgsVectorLayer) and not is_areas_layer(layer)
    return is_vector and layer.geometryType() == Qgis.GeometryType.Polygon

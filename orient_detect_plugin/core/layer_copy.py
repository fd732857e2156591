"""Copy some fields of a layer for the engine, with its unsaved edits and its own ids."""

from collections.abc import Iterable
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsFeature,
    QgsFeatureSource,
    QgsField,
    QgsFields,
    QgsProject,
    QgsTask,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)
from qgis.PyQt.QtCore import QMetaType

ID_FIELD = "orient_detect_id"


class LayerCopy(QgsTask):
    def __init__(
        self, source: QgsFeatureSource, path: Path, names: Iterable[str], *, with_ids: bool = True
    ) -> None:
        flags = QgsTask.Flag
        super().__init__("", flags.CanCancel | flags.CancelWithoutPrompt | flags.Hidden)
        self.path, self._crs, self._with_ids = path, source.sourceCrs(), with_ids
        is_layer = isinstance(source, QgsVectorLayer)
        self._source = QgsVectorLayerFeatureSource(source) if is_layer else source
        self._context = QgsProject.instance().transformContext()
        wanted = {name.casefold() for name in names}
        self._kept = [QgsField(f) for f in source.fields() if f.name().casefold() in wanted]

    def run(self) -> bool:
        fields = QgsFields()
        for field in self._kept + [QgsField(ID_FIELD, QMetaType.Type.LongLong)] * self._with_ids:
            fields.append(field)
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.layerOptions = "GPKG", ["SPATIAL_INDEX=NO", "FID=copy_fid"]
        writer = QgsVectorFileWriter.create(
            str(self.path), fields, Qgis.WkbType.Unknown, self._crs, self._context, options
        )
        for feature in self._source.getFeatures():
            copy, values = QgsFeature(fields), [feature[field.name()] for field in self._kept]
            copy.setGeometry(feature.geometry())
            copy.setAttributes(values + [feature.id()] * self._with_ids)
            if self.isCanceled() or not writer.addFeature(copy):
                return False
        return bool(writer.hasError() == QgsVectorFileWriter.WriterError.NoError)

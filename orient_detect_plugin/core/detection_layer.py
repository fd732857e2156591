"""The GeoPackage layer that holds a run's boxes. Only the plugin writes it."""

import re
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsDefaultValue,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ..translation import tr
from .engine import Message
from .errors import PluginError
from .style import start_style

_TEXT, _NUMBER = QMetaType.Type.QString, QMetaType.Type.Double
_FIELDS = {
    "class": _TEXT,
    "score": _NUMBER,
    "length_m": _NUMBER,
    "width_m": _NUMBER,
    "bearing": _NUMBER,
    "status": _TEXT,
    "model": _TEXT,
    "source": _TEXT,
}
_TABLE = "detections"


def new_detection_layer(raster: QgsRasterLayer, project: QgsProject) -> QgsVectorLayer:
    """Saved beside the project or, until that is saved, in the user's QGIS profile."""
    folder = Path(project.homePath() or QgsApplication.qgisSettingsDirPath()) / "detections"
    failure = PluginError(
        tr("Cannot save boxes in {}; save the project in a folder you can write to.").format(folder)
    )
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise failure from error
    path = _unused_path(folder, raster.name())
    fields = QgsFields()
    for name, kind in _FIELDS.items():
        fields.append(QgsField(name, kind))
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", _TABLE
    # The writer closes the file when it is dropped.
    QgsVectorFileWriter.create(
        str(path), fields, Qgis.WkbType.Polygon, raster.crs(), project.transformContext(), options
    )

    loading = QgsVectorLayer.LayerOptions(project.transformContext())
    loading.skipCrsValidation = True  # an image with no CRS must not bring up a dialog
    name = tr("{} detections").format(raster.name())
    layer = QgsVectorLayer(f"{path}|layername={_TABLE}", name, "ogr", loading)
    if not layer.isValid():
        raise failure
    layer.setCrs(raster.crs())
    # Without a status, a box that the user draws would be filtered out once it is saved.
    layer.setDefaultValueDefinition(layer.fields().indexOf("status"), QgsDefaultValue("'drawn'"))
    start_style(layer)
    return layer


def add_boxes(layer: QgsVectorLayer, rows: Sequence[Message]) -> None:
    provider = layer.dataProvider()
    fields = provider.fields()
    names = fields.names()
    features = []
    for row in rows:
        geometry = QgsGeometry()
        geometry.fromWkb(bytes.fromhex(row["wkb"]))
        feature = QgsFeature(fields)
        feature.setGeometry(geometry)
        feature.setAttributes([row.get(name) for name in names])
        features.append(feature)
    is_saved, _ = provider.addFeatures(features)
    if not is_saved:
        sentence = tr("The boxes could not be saved ({}); free some disk space and try again.")
        raise PluginError(sentence.format(provider.lastError()))


def _unused_path(folder: Path, name: str) -> Path:
    stem = re.sub(r"[^\w-]+", "_", name)[:50] + datetime.now().strftime("_%Y-%m-%d_%H%M%S")
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}.gpkg" for n in count(1))
    return next(path for path in paths if not path.exists())

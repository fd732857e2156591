"""The GeoPackage layer that holds a raster's boxes. Only the plugin writes it."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsProject,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType

from ..translation import tr
from .engine import Message
from .errors import PluginError
from .filters import Filter, holds_detections, set_filter
from .names import KEY_PREFIX, raster_key, raster_name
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

# In the file itself, the review rules hold with any tool, and with the plugin switched off. A run
# adds its boxes as 'new', which tells them from a detected box that the user has copied or split.
_REVIEW_RULES = """
CREATE TRIGGER adding_draws AFTER INSERT ON detections
WHEN coalesce(NEW.status, '') IN ('', 'detected', 'new')
BEGIN
    UPDATE detections SET status = CASE NEW.status WHEN 'new' THEN 'detected' ELSE 'drawn' END
    WHERE fid = NEW.fid;
END;

CREATE TRIGGER editing_accepts AFTER UPDATE ON detections
WHEN OLD.status = 'detected' AND NEW.status = 'detected'
BEGIN UPDATE detections SET status = 'accepted' WHERE fid = NEW.fid; END;

CREATE TRIGGER deleting_rejects BEFORE DELETE ON detections
WHEN OLD.status IN ('detected', 'accepted')
BEGIN
    INSERT INTO detections (geom, class, score, length_m, width_m, bearing, status, model, source)
    VALUES (OLD.geom, OLD.class, OLD.score, OLD.length_m, OLD.width_m, OLD.bearing, 'rejected',
            OLD.model, OLD.source);
END;
"""


def is_detection_layer(layer: QgsVectorLayer) -> bool:
    """Made by the dock, and not an export of it."""
    return holds_detections(layer) and layer.metadata().parentIdentifier().startswith(KEY_PREFIX)


def layer_for(raster: QgsRasterLayer, shown: QgsVectorLayer | None) -> QgsVectorLayer | None:
    """The layer that a new run on `raster` extends: the dock's, or else the topmost that fits."""
    for layer in [shown, *QgsProject.instance().layerTreeRoot().layerOrder()]:
        if layer is None or not is_detection_layer(layer) or layer.crs() != raster.crs():
            continue
        if layer.metadata().parentIdentifier() == raster_key(raster):
            return layer
    return None


def raster_of(layer: QgsVectorLayer) -> QgsRasterLayer | None:
    rasters = (
        each
        for each in QgsProject.instance().mapLayers().values()
        if isinstance(each, QgsRasterLayer)
    )
    return next((r for r in rasters if raster_key(r) == layer.metadata().parentIdentifier()), None)


def path_of(layer: QgsVectorLayer) -> Path:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts.get("path") or "")


def unused_path(name: str) -> Path:
    """For a new GeoPackage beside the project or, until that is saved, in the QGIS profile."""
    folder = (
        Path(QgsProject.instance().homePath() or QgsApplication.qgisSettingsDirPath())
        / "detections"
    )
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise _unwritable(folder) from error
    stem = re.sub(r"[^\w-]+", "_", name)[:50] + datetime.now().strftime("_%Y-%m-%d_%H%M%S")
    paths = (folder / f"{stem}{f'_{n}' if n > 1 else ''}.gpkg" for n in count(1))
    return next(path for path in paths if not path.exists())


def new_detection_layer(raster: QgsRasterLayer) -> QgsVectorLayer:
    name = raster_name(raster)
    path, context = unused_path(name), QgsProject.instance().transformContext()
    fields = QgsFields()
    for field, kind in _FIELDS.items():
        fields.append(QgsField(field, kind))
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", "detections"
    # GDAL's stored count of features would not see the rows that the review rules add.
    options.datasourceOptions = ["ADD_GPKG_OGR_CONTENTS=NO"]
    # The writer closes the file when it is dropped.
    QgsVectorFileWriter.create(
        str(path), fields, Qgis.WkbType.Polygon, raster.crs(), context, options
    )
    try:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_REVIEW_RULES)
    except sqlite3.Error as error:
        raise _unwritable(path.parent) from error

    loading = QgsVectorLayer.LayerOptions(context)
    loading.skipCrsValidation = True  # an image with no CRS must not bring up a dialog
    layer = QgsVectorLayer(
        f"{path}|layername=detections", tr("{} detections").format(name), "ogr", loading
    )
    layer.setCrs(raster.crs())
    metadata = layer.metadata()
    metadata.setParentIdentifier(raster_key(raster))
    layer.setMetadata(metadata)
    start_style(layer)
    set_filter(layer, Filter())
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
        feature.setAttributes(["new" if name == "status" else row.get(name) for name in names])
        features.append(feature)
    _check(layer, provider.addFeatures(features)[0])


def remove_replaced(layer: QgsVectorLayer, ids: Sequence[int]) -> None:
    """They are marked first, or deleting them would count as rejecting them."""
    provider = layer.dataProvider()
    mark = {provider.fields().indexOf("status"): "replaced"}
    _check(
        layer,
        provider.changeAttributeValues(dict.fromkeys(ids, mark)) and provider.deleteFeatures(ids),
    )


def _check(layer: QgsVectorLayer, is_saved: bool) -> None:
    if not is_saved:
        sentence = tr("The boxes could not be saved ({}); free some disk space and try again.")
        raise PluginError(sentence.format(layer.dataProvider().lastError()))


def _unwritable(folder: Path) -> PluginError:
    sentence = tr("Cannot save boxes in {}; save the project in a folder you can write to.")
    return PluginError(sentence.format(folder))

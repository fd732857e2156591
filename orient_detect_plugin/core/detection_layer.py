"""The GeoPackage layer that holds a raster's boxes. Only the plugin writes it."""

import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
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
from .names import KEY_PREFIX, raster_key, raster_name, source_name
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
_AREA_FIELDS = {"classes": _TEXT, "source": _TEXT, "time": _TEXT}

AREAS_TABLE = "reviewed_areas"

# In the file itself, the review rules hold with any tool, and with the plugin switched off. The
# plugin writes 'new' for a box that is to stay detected, which tells its changes from the user's.
_REVIEW_RULES = """
CREATE TRIGGER adding_draws AFTER INSERT ON detections
WHEN coalesce(NEW.status, '') IN ('', 'detected', 'new')
BEGIN
    UPDATE detections SET status = CASE NEW.status WHEN 'new' THEN 'detected' ELSE 'drawn' END
    WHERE fid = NEW.fid;
END;

CREATE TRIGGER editing_accepts AFTER UPDATE ON detections
WHEN OLD.status = 'detected' AND NEW.status IN ('detected', 'new')
BEGIN
    UPDATE detections SET status = CASE NEW.status WHEN 'new' THEN 'detected' ELSE 'accepted' END
    WHERE fid = NEW.fid;
END;

CREATE TRIGGER deleting_rejects AFTER DELETE ON detections
WHEN OLD.status IN ('detected', 'accepted')
BEGIN
    INSERT INTO detections
        (fid, geom, class, score, length_m, width_m, bearing, status, model, source)
    VALUES (OLD.fid, OLD.geom, OLD.class, OLD.score, OLD.length_m, OLD.width_m, OLD.bearing,
            'rejected', OLD.model, OLD.source);
END;

-- GDAL's own would take a rejected box out of the spatial index.
DROP TRIGGER rtree_detections_geom_delete;
CREATE TRIGGER rtree_detections_geom_delete AFTER DELETE ON detections
WHEN coalesce(OLD.status, '') NOT IN ('detected', 'accepted')
BEGIN DELETE FROM rtree_detections_geom WHERE id = OLD.fid; END;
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
    """It is added to the project."""
    name = raster_name(raster)
    path = unused_path(name)
    _create_table(path, "detections", _FIELDS, raster.crs())
    _create_table(path, AREAS_TABLE, _AREA_FIELDS, raster.crs())
    try:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(_REVIEW_RULES)
    except sqlite3.Error as error:
        raise _unwritable(path.parent) from error

    layer = opened_table(path, "detections", raster.crs())
    layer.setName(tr("{} detections").format(name))
    metadata = layer.metadata()
    metadata.setParentIdentifier(raster_key(raster))
    metadata.setTitle(source_name(raster))
    layer.setMetadata(metadata)
    layer.saveDefaultMetadata()
    start_style(layer)
    set_filter(layer, Filter())
    add_on_top(layer)
    return layer


def opened_table(path: Path, table: str, crs: QgsCoordinateReferenceSystem) -> QgsVectorLayer:
    loading = QgsVectorLayer.LayerOptions(QgsProject.instance().transformContext())
    loading.skipCrsValidation = True  # an image with no CRS must not bring up a dialog
    loading.loadDefaultStyle = False
    layer = QgsVectorLayer(f"{path}|layername={table}", table, "ogr", loading)
    layer.setCrs(crs)
    return layer


def add_on_top(layer: QgsVectorLayer) -> None:
    """So that it is never hidden under the imagery."""
    QgsProject.instance().addMapLayer(layer, addToLegend=False)
    QgsProject.instance().layerTreeRoot().insertLayer(0, layer)


def show_changes(layer: QgsVectorLayer) -> None:
    """After a write that went past the edit buffer."""
    layer.updateExtents()
    layer.dataChanged.emit()
    layer.triggerRepaint()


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
    check_saved(layer, provider.addFeatures(features)[0])


def remove_replaced(layer: QgsVectorLayer, ids: Sequence[int]) -> None:
    """They are marked first, or deleting them would count as rejecting them."""
    provider = layer.dataProvider()
    mark = {provider.fields().indexOf("status"): "replaced"}
    check_saved(
        layer,
        provider.changeAttributeValues(dict.fromkeys(ids, mark)) and provider.deleteFeatures(ids),
    )


def check_saved(layer: QgsVectorLayer, is_saved: bool) -> None:
    if not is_saved:
        sentence = tr("The boxes could not be saved ({}); free some disk space and try again.")
        raise PluginError(sentence.format(layer.dataProvider().lastError()))


def _create_table(
    path: Path, table: str, kinds: Mapping[str, QMetaType.Type], crs: QgsCoordinateReferenceSystem
) -> None:
    fields = QgsFields()
    for field, kind in kinds.items():
        fields.append(QgsField(field, kind))
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", table
    if path.exists():
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    # GDAL's stored count of features would not see the rows that the review rules add.
    options.datasourceOptions = ["ADD_GPKG_OGR_CONTENTS=NO"]
    shape = Qgis.WkbType.MultiPolygon if table == AREAS_TABLE else Qgis.WkbType.Polygon
    context = QgsProject.instance().transformContext()
    QgsVectorFileWriter.create(
        str(path), fields, shape, crs, context, options
    )  # closed when dropped


def _unwritable(folder: Path) -> PluginError:
    sentence = tr("Cannot save boxes in {}; save the project in a folder you can write to.")
    return PluginError(sentence.format(folder))

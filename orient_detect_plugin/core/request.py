"""Describe a raster layer and the visible map to the engine."""

from qgis.core import (
    Qgis,
    QgsCoordinateTransform,
    QgsCsException,
    QgsGeometry,
    QgsMapSettings,
    QgsRasterLayer,
)

from ..translation import tr
from .engine import Message
from .errors import PluginError
from .threshold import LOWEST_SCORE

_POINTS_AN_EDGE = 32  # straight edges bend in another projection


def detection_request(raster: QgsRasterLayer, view: QgsMapSettings, model: str) -> Message:
    if not raster.isValid():
        raise PluginError(tr("{} is unavailable; repair its data source.").format(raster.name()))
    if raster.providerType() != "gdal":
        sentence = tr("{} is not a raster file; export the area as a GeoTIFF and search that.")
        raise PluginError(sentence.format(raster.name()))
    provider = raster.dataProvider()
    return {
        "command": "detect",
        "raster": raster.source(),
        "model": model,
        "conf": LOWEST_SCORE,
        "area": _visible_part(raster, view).asWkt(),
        "overrides": {
            "crs": raster.crs().toWkt(Qgis.CrsWktVariant.Preferred),
            "nodata": [(each.min(), each.max()) for each in provider.userNoDataValues(1)],
            "use_file_nodata": provider.useSourceNoDataValue(1),
            "y_up": True,
        },
    }


def _visible_part(raster: QgsRasterLayer, view: QgsMapSettings) -> QgsGeometry:
    """In the raster's CRS. The view is clipped first, as its far corners may not exist there."""
    visible = QgsGeometry.fromQPolygonF(view.visiblePolygon()).convexHull()
    near_raster = view.layerExtentToOutputExtent(raster, raster.extent()).scaled(1.1)
    part = visible.intersection(QgsGeometry.fromRect(near_raster))
    if part.area() <= 0:
        raise PluginError(tr("{} is not in view; move the map onto it.").format(raster.name()))
    part = part.densifyByCount(_POINTS_AN_EDGE)
    try:
        part.transform(
            QgsCoordinateTransform(view.destinationCrs(), raster.crs(), view.transformContext())
        )
    except QgsCsException as error:
        sentence = tr("The view cannot be projected onto {}; give the project that layer's CRS.")
        raise PluginError(sentence.format(raster.name())) from error
    return part

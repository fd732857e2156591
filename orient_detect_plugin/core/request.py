"""Describe a raster layer and a search of it to the engine."""

from qgis.core import Qgis, QgsGeometry, QgsMapSettings, QgsRasterLayer

from ..translation import tr
from .area import in_layer_crs
from .engine import Message
from .errors import PluginError
from .filters import LOWEST_SCORE
from .names import raster_key, raster_name


def file_of(raster: QgsRasterLayer) -> Message | None:
    """What the engine needs to read the raster itself, if it is one of GDAL's."""
    if raster.providerType() != "gdal":
        return None
    provider = raster.dataProvider()
    overrides = {
        "crs": raster.crs().toWkt(Qgis.CrsWktVariant.Preferred),
        "nodata": [(each.min(), each.max()) for each in provider.userNoDataValues(1)],
        "use_file_nodata": provider.useSourceNoDataValue(1),
        "y_up": True,
    }
    return {"address": raster.source(), "overrides": overrides}


def search_request(
    raster: QgsRasterLayer,
    view: QgsMapSettings,
    area: QgsGeometry | None,
    model: str,
    settings: Message,
) -> Message:
    """`area` is in the map's CRS. With none, the whole layer is searched."""
    if not raster.isValid():
        raise PluginError(
            tr("{} is unavailable; repair its data source.").format(raster_name(raster))
        )
    extent, provider = raster.extent(), raster.dataProvider()
    levels = [(size, size) for size in provider.nativeResolutions()]
    if raster.providerType() == "gdal" or (raster.width() and not levels):
        levels = [(extent.width() / raster.width(), extent.height() / raster.height())]
    on_screen = view.outputExtentToLayerExtent(raster, view.visibleExtent())
    return {
        "model": model,
        "settings": {"conf": LOWEST_SCORE, **settings},
        "area": None if area is None else in_layer_crs(area, raster, view).asWkt(),
        "screen_pixel": on_screen.width() / view.outputSize().width(),
        "file": file_of(raster),
        "layer": {
            "name": raster_name(raster),
            "key": raster_key(raster),
            "crs": raster.crs().toWkt(Qgis.CrsWktVariant.Preferred),
            "bounds": [extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()],
            "is_web": raster.providerType() in ("wms", "wcs", "arcgismapserver"),
            "levels": levels,
        },
    }

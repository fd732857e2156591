"""Describe a raster layer and a search of it to the engine."""

from qgis.core import Qgis, QgsGeometry, QgsMapSettings, QgsRasterLayer, QgsRectangle

from ..translation import tr
from .engine import Message
from .errors import PluginError
from .filters import LOWEST_SCORE
from .names import raster_key, raster_name

_USUAL_SCREEN_WIDTH = 1500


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


def imagery_of(
    raster: QgsRasterLayer,
    view: QgsMapSettings | None,
    near: QgsRectangle | None,
    bands: list[int] | None,
) -> Message:
    """`near` is the ground of interest in the raster's CRS, which picks a web layer's zoom."""
    if not raster.isValid():
        raise PluginError(
            tr("{} is unavailable; repair its data source.").format(raster_name(raster))
        )
    extent, provider = raster.extent(), raster.dataProvider()
    levels = [(size, size) for size in provider.nativeResolutions()]
    if raster.providerType() == "gdal" or (raster.width() and not levels):
        levels = [(extent.width() / raster.width(), extent.height() / raster.height())]
    near = extent if near is None or near.isEmpty() else near
    centre, screen_pixel = near.center(), near.width() / _USUAL_SCREEN_WIDTH
    if view:
        on_screen = view.outputExtentToLayerExtent(raster, view.visibleExtent())
        screen_pixel = on_screen.width() / view.outputSize().width()
    return {
        "file": file_of(raster),
        "bands": bands,
        "near": [centre.x(), centre.y()],
        "screen_pixel": screen_pixel,
        "layer": {
            "name": raster_name(raster),
            "key": raster_key(raster),
            "crs": raster.crs().toWkt(Qgis.CrsWktVariant.Preferred),
            "bounds": [extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()],
            "is_web": raster.providerType() in ("wms", "wcs", "arcgismapserver"),
            "levels": levels,
        },
    }


def search_request(
    raster: QgsRasterLayer,
    view: QgsMapSettings | None,
    area: QgsGeometry | None,
    model: str,
    settings: Message,
) -> Message:
    """`area` is in the raster's CRS. With none, the whole layer is searched."""
    near = None if area is None else area.boundingBox()
    return {
        "model": model,
        "settings": {"conf": LOWEST_SCORE, **settings},
        "area": None if area is None else area.asWkt(),
        "imagery": imagery_of(raster, view, near, settings["bands"]),
    }

"""Name a raster layer without its address, which may hold a login or a key."""

import hashlib
import os
import re
from pathlib import Path

from qgis.core import QgsRasterLayer

KEY_PREFIX = "orient-detect-imagery:"


def raster_key(raster: QgsRasterLayer) -> str:
    """Tells one raster's results from another's."""
    return KEY_PREFIX + hashlib.sha256(raster.source().encode()).hexdigest()[:32]


def source_name(raster: QgsRasterLayer) -> str:
    """What the engine calls it."""
    is_file = raster.providerType() == "gdal" and os.path.isfile(raster.source())
    return Path(raster.source()).name if is_file else raster_name(raster)


def raster_name(raster: QgsRasterLayer) -> str:
    """A layer is often named after its address, of which only the last word is kept."""
    return re.sub(r"^.*://(.*[/@])?", "", re.sub(r"\?\S*=.*", "", raster.name())) or "imagery"

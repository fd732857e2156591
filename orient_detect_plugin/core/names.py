"""Name a raster layer without its address, which may hold a login or a key."""

import hashlib
import re

from qgis.core import QgsRasterLayer

KEY_PREFIX = "orient-detect-imagery:"


def raster_key(raster: QgsRasterLayer) -> str:
    """Tells one raster's results from another's."""
    return KEY_PREFIX + hashlib.sha256(raster.source().encode()).hexdigest()[:32]


def raster_name(raster: QgsRasterLayer) -> str:
    """A layer is often named after its address, of which only the last word is kept."""
    return re.sub(r"^.*://(.*[/@])?", "", re.sub(r"\?\S*=.*", "", raster.name())) or "imagery"

"""Large rasters to time on."""

from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.windows import Window

from devtools.drawn_scene import write_scene
from orient_detect.model_file import open_model
from orient_detect.settings import DEFAULT_MODEL

_BLOCK = 512


def write_repeated(source: Path | None, path: Path, megapixels: float) -> Path:
    """A JPEG-compressed GeoTIFF at the model's pixel size, filled with copies of `source`.

    That is 8-bit RGB in metres or, with None, the drawn scene.
    """
    side = round(1000 * megapixels**0.5)
    if not source:
        write_scene(source := path.with_name("drawn.tif"))
    gsd = open_model(DEFAULT_MODEL).card.gsd_m
    assert gsd
    with rasterio.open(source) as raster:
        shape = [round(count * raster.res[0] / gsd) for count in raster.shape]
        pixels = raster.read(
            [1, 2, 3], out_shape=(3, *shape), resampling=rasterio.enums.Resampling.average
        )
    place = {"crs": "EPSG:32631", "transform": Affine(gsd, 0, 500_000, 0, -gsd, 4_700_000)}
    layout = {"tiled": True, "compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 90}
    with (
        rasterio.Env(GDAL_CACHEMAX=2**26),
        rasterio.open(
            path, "w", "GTiff", side, side, 3, dtype="uint8", **place, **layout
        ) as raster,
    ):
        for top in range(0, side, _BLOCK):
            rows = pixels.take(range(top, min(top + _BLOCK, side)), axis=1, mode="wrap")
            strip = np.tile(rows, side // shape[1] + 1)[..., :side]
            raster.write(strip, window=Window(0, top, side, strip.shape[1]))
    return path

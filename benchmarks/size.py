"""Time and peak memory of ``orient-detect detect`` as the raster grows. Not for Windows."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import rasterio
from affine import Affine
from rasterio.windows import Window

from orient_detect.model_file import open_model
from orient_detect.settings import DEFAULT_MODEL

_BLOCK = 512


def write_repeated(source: Path, path: Path, side: int) -> None:
    """A JPEG-compressed GeoTIFF at the model's pixel size, filled with copies of `source`."""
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raster", type=Path, help="8-bit RGB in metres; it is repeated")
    parser.add_argument("--megapixels", type=int, nargs="+", default=[2, 100, 1000])
    options = parser.parse_args()
    print(
        "| megapixels | boxes | seconds | megapixels a second | peak memory, MB |\n"
        + "|---" * 5
        + "|"
    )
    for megapixels in options.megapixels:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "large.tif"
            write_repeated(options.raster, path, round(1000 * megapixels**0.5))
            command = [
                sys.executable,
                "-m",
                "orient_detect",
                "detect",
                str(path),
                "-o",
                f"{folder}/a.gpkg",
            ]
            start = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                assert process.stdout
                boxes = process.stdout.read().split()[1]
                usage = os.wait4(process.pid, 0)[2]
            seconds = time.perf_counter() - start
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        cells = (
            megapixels,
            boxes,
            f"{seconds:.1f}",
            f"{megapixels / seconds:.1f}",
            f"{megabytes:.0f}",
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()

"""How many of a raster's boxes are found again when it is stored or searched in another way."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio
import shapely
from affine import Affine
from geopandas import GeoDataFrame
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT

from orient_detect import detect


def share_found(wanted: GeoDataFrame, found: GeoDataFrame, least_iou: float) -> float:
    first, second = wanted.geometry.to_numpy(), found.to_crs(wanted.crs).geometry.to_numpy()
    rows, others = shapely.STRtree(second).query(first)
    shared = shapely.area(shapely.intersection(first[rows], second[others]))
    union = shapely.area(first[rows]) + shapely.area(second[others]) - shared
    is_same = wanted["class"].to_numpy()[rows] == found["class"].to_numpy()[others]
    return len(set(rows[is_same & (shared >= least_iou * union)])) / len(wanted)


def forms(raster: Any) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """A name, the pixels, and what changes in the profile."""
    pixels, (height, width) = raster.read([1, 2, 3]), raster.shape
    for crs in ("EPSG:4326", "EPSG:3857"):
        with WarpedVRT(raster, crs=crs, resampling=Resampling.cubic, nodata=0) as warped:
            place = {"crs": crs, "transform": warped.transform, "nodata": 0}
            yield f"reprojected to {crs}", warped.read([1, 2, 3]), place
    for factor in (2, 0.8):
        shape = 3, round(height * factor), round(width * factor)
        scaled = raster.read([1, 2, 3], out_shape=shape, resampling=Resampling.cubic)
        transform = raster.transform @ Affine.scale(width / shape[2], height / shape[1])
        yield f"{factor} times the pixels a side", scaled, {"transform": transform}
    south_up = raster.transform @ Affine(1, 0, 0, 0, -1, height)
    yield "stored south up", pixels[:, ::-1], {"transform": south_up}
    yield "11 bits in 16", pixels.astype(np.uint16) * 8, {}
    yield "floats from 0 to 1", (pixels / 255).astype(np.float32), {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raster", type=Path, help="georeferenced, 8-bit RGB")
    path = parser.parse_args().raster
    sure = detect(path)
    print(f"Of {len(sure)} boxes that score 0.5 or more, found again at IoU 0.5:\n")
    print("| form | at 0.2 or more | at 0.5 or more |\n|---|---|---|")
    with TemporaryDirectory() as folder, rasterio.open(path) as raster:
        for name, pixels, changes in forms(raster):
            size = dict(zip(("count", "height", "width"), pixels.shape, strict=True))
            profile = {"crs": raster.crs, "transform": raster.transform, **size, **changes}
            with rasterio.open(f"{folder}/form.tif", "w", dtype=pixels.dtype, **profile) as copy:
                copy.write(pixels)
            found = detect(copy.name, conf=0.2)
            shares = (share_found(sure, found[found.score >= c], 0.5) for c in (0.2, 0.5))
            print(f"| {name} |", " | ".join(f"{share:.1%}" for share in shares), "|")
        left, bottom, right, top = raster.bounds

    print("\nOf all boxes that score 0.2 or more, the same at IoU 0.9:\n")
    small, large = (detect(path, conf=0.2, tile=tile) for tile in (512, 2048))
    print(f"tiles of 512 and 2048 px: {share_found(large, small, 0.9):.1%} of {len(large)}")
    west, east = np.interp([0.23, 0.71], [0, 1], [left, right])
    first = detect(path, conf=0.2, bbox=(left, bottom, east, top))
    second = detect(path, conf=0.2, bbox=(west, bottom, right, top))
    shared = first[shapely.get_x(shapely.centroid(first.geometry.to_numpy())) >= west]
    print(f"two overlapping views: {share_found(shared, second, 0.9):.1%} of {len(shared)}")


if __name__ == "__main__":
    main()

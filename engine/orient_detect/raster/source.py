"""An open raster: its pixels as stored, and where they lie on the map."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from numpy.typing import NDArray
from pyproj import CRS
from rasterio.enums import Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.transform import GCPTransformer, RPCTransformer
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from ..boxes import Bools, Floats
from ..cores import core_count
from ..errors import RasterError, UnopenedRasterError
from ..tiles import Rect
from .inputs import RasterFile
from .picture import applied

_GDAL_OPTIONS: dict[str, Any] = {
    "GDAL_CACHEMAX": 256 * 2**20,  # the default, a share of all memory, would fill and stay full
    "GDAL_NUM_THREADS": max(core_count() // 2, 2),  # the coarse pass is nearly all decoding
}
_URL_OPTIONS = {
    "GDAL_NUM_THREADS": 1,
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # looking for sidecar files costs many requests
    "GDAL_HTTP_MAX_RETRY": 3,
    "GDAL_HTTP_RETRY_DELAY": 0.3,
    "GDAL_HTTP_MULTIRANGE": "SERIAL",  # requests made in parallel are not retried
    "GDAL_HTTP_CONNECTTIMEOUT": 20,
    "GDAL_HTTP_LOW_SPEED_TIME": 30,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,
}


_opening = Lock()  # the filter on warnings is the whole process's


class Source:
    """Reads take turns, because a GDAL dataset serves one thread at a time."""

    def __init__(self, raster: RasterFile, stored: Any, dataset: Any) -> None:
        self.name, self.stored, self.dataset = raster.name, stored, dataset
        self.overrides = overrides = raster.overrides
        self._borrowed = raster.opened
        self._options = _gdal_options(raster.address)
        self.extent = Rect(0, 0, dataset.width, dataset.height)
        self.stored_extent = Rect(0, 0, stored.width, stored.height)
        self.to_map: Affine = dataset.transform
        crs = overrides.crs or dataset.crs
        self.crs = CRS.from_user_input(crs) if crs and not self.to_map.is_identity else None
        if self.to_map.is_identity and overrides.y_up:
            self.to_map = Affine.scale(1, -1)
        self._turn = Lock()

    def read(
        self, bands: Sequence[int], window: Rect, shape: tuple[int, int], *, blend: bool
    ) -> NDArray[Any]:
        """`window` at `shape`, from overviews if there are any."""
        with self._reading():
            values: NDArray[Any] = self.dataset.read(
                list(bands),
                window=_as_window(window),
                out_shape=(len(bands), *shape),
                resampling=Resampling.average if blend else Resampling.nearest,
            )
        return values

    def read_mask(self, window: Rect, shape: tuple[int, int]) -> Bools:
        with self._reading():
            valid: Bools = (
                self.dataset.read_masks(1, window=_as_window(window), out_shape=shape) > 0
            )
        return valid

    def stored_pixels(self, points: Floats) -> Floats:
        """Where map points lie in the file's own pixels."""
        if self.dataset is self.stored:
            return applied(~self.to_map, points)
        gcps = self.stored.gcps[0]
        with GCPTransformer(gcps) if gcps else RPCTransformer(self.stored.rpcs) as transformer:
            rows, columns = transformer.rowcol(*points.reshape(-1, 2).T, op=float)
        return np.column_stack([columns, rows]).reshape(points.shape)

    def close(self) -> None:
        for dataset in (self.dataset, self.stored):
            if dataset is not self._borrowed:
                dataset.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._turn, rasterio.Env(**self._options):
                yield
        except RasterioError:
            raise RasterError(
                f"Part of {self.name} cannot be read, so it is cut off, damaged or out of reach; "
                "get a whole copy or try again."
            ) from None


def open_source(raster: RasterFile) -> Source:
    """The caller closes it."""
    try:
        with (
            _opening,
            rasterio.Env(**_gdal_options(raster.address)),
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        ):
            dataset = stored = raster.opened or rasterio.open(raster.address)
            if stored.transform.is_identity and (stored.gcps[0] or stored.rpcs):
                dataset = _rectified(stored)
    except (RasterioError, ValueError):
        cause = "was not found or is out of reach; check its path or address"
        if os.path.exists(raster.address):
            cause = "is damaged or is not a raster that can be read; save it as a GeoTIFF"
        # Not chained: GDAL's message repeats the address, with any login in it.
        raise UnopenedRasterError(f"{raster.name} {cause}.") from None
    if not dataset.count:
        raise RasterError(
            f"{raster.name} holds several images; save the one you want as a GeoTIFF."
        )
    if dataset.transform.is_degenerate:
        raise RasterError(f"{raster.name} gives its pixels a size of 0; georeference it again.")
    return Source(raster, stored, dataset)


def _gdal_options(address: str) -> dict[str, Any]:
    return _GDAL_OPTIONS | (_URL_OPTIONS if "://" in address else {})


def _rectified(stored: Any) -> Any:
    """An image that is placed only by control points or RPCs, on a north-up grid."""
    has_alpha = rasterio.enums.ColorInterp.alpha in stored.colorinterp
    has_palette = rasterio.enums.ColorInterp.palette in stored.colorinterp
    return WarpedVRT(
        stored,
        src_crs=stored.gcps[1] if stored.gcps[0] else "EPSG:4326",
        add_alpha=stored.nodata is None and not has_alpha,
        resampling=Resampling.nearest if has_palette else Resampling.bilinear,
    )


def _as_window(rect: Rect) -> Window:
    return Window(rect.left, rect.top, rect.width, rect.height)

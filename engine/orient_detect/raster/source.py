"""An open raster: its pixels as stored, and where they lie on the map."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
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
from ..errors import RasterError
from ..tiles import Rect
from .inputs import public_name

_GDAL_OPTIONS = {
    "GDAL_CACHEMAX": 384 * 2**20,  # the default, a share of all memory, would fill and stay full
    "GDAL_HTTP_CONNECTTIMEOUT": 20,
    "GDAL_HTTP_LOW_SPEED_TIME": 30,
    "GDAL_HTTP_LOW_SPEED_LIMIT": 1,
}


@dataclass(frozen=True)
class Overrides:
    """What a QGIS layer says about its file. These win over the file."""

    crs: str | None = None
    nodata: Sequence[tuple[float, float]] = ()  # more ranges of values that mean no data
    use_file_nodata: bool = True
    y_up: bool = False  # QGIS hangs an image with no georeferencing below the x axis


class Source:
    """Reads take turns, because a GDAL dataset serves one thread at a time."""

    def __init__(self, name: str, stored: Any, dataset: Any, overrides: Overrides) -> None:
        self.name, self.stored, self.dataset, self.overrides = name, stored, dataset, overrides
        self.extent = Rect(0, 0, dataset.width, dataset.height)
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

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._turn, rasterio.Env(**_GDAL_OPTIONS):
                yield
        except RasterioError as error:
            raise RasterError(
                f"Part of {self.name} cannot be read, so it is cut off, damaged or out of reach; "
                "get a whole copy."
            ) from error


def applied(transform: Affine, points: Floats) -> Floats:
    """`transform` on an array whose last axis is (x, y)."""
    matrix = np.reshape(tuple(transform), (3, 3))
    moved: Floats = points @ matrix[:2, :2].T + matrix[:2, 2]
    return moved


@contextmanager
def open_source(address: str, overrides: Overrides) -> Iterator[Source]:
    name = public_name(address)
    with ExitStack() as stack:
        stack.enter_context(rasterio.Env(**_GDAL_OPTIONS))
        try:
            with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
                dataset = stored = stack.enter_context(rasterio.open(address))
                if stored.transform.is_identity and (stored.gcps[0] or stored.rpcs):
                    dataset = stack.enter_context(_rectified(stored))
        except RasterioError as error:
            if os.path.exists(address):
                raise RasterError(
                    f"{name} is damaged or is not a raster that can be read; save it as a GeoTIFF."
                ) from error
            raise RasterError(f"{name} was not found; check its path or address.") from error
        if not dataset.count:
            raise RasterError(f"{name} holds several images; save the one you want as a GeoTIFF.")
        yield Source(name, stored, dataset, overrides)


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

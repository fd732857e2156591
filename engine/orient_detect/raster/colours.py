"""Turn a raster's bands into 8-bit RGB and a valid mask.

Every choice is made once, from a sample of the whole raster, so that no tile or view changes it.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags

from ..boxes import Bools, Floats, Pixels
from ..errors import RasterError
from ..imagery import Patch
from ..tiles import Rect
from .source import Source

_RGB = ("red", "green", "blue")
_STRETCH_PERCENTILES = (0.1, 99.9)
_SAMPLE_SIDE = 1024
_SAMPLE_PATCHES_A_SIDE = 8
_LARGEST_WHOLE_SAMPLE = 50e6  # pixels; without overviews a thinned read decodes them all
_WIDEST_SATURATED_SPOT = np.ones((25, 25), np.uint8)


class Colours:
    def __init__(self, source: Source, bands: Sequence[int] | None = None) -> None:
        self._source = source
        dataset, overrides = source.dataset, source.overrides
        self.bands = _checked(bands, source) if bands else _natural_bands(dataset)
        self._is_8_bit = dataset.dtypes[self.bands[0] - 1] == "uint8"
        self._palette = _palette(source.stored, self.bands)
        self._nodata = list(overrides.nodata)
        if overrides.use_file_nodata and dataset.nodata is not None:
            self._nodata.append((dataset.nodata, dataset.nodata))
        flags = dataset.mask_flag_enums[0]
        self._has_mask = MaskFlags.per_dataset in flags and MaskFlags.alpha not in flags

    def read(self, window: Rect, shape: tuple[int, int]) -> Patch:
        values, valid = self._values(window, shape, blend=self._palette is None)
        if self._palette is not None:
            colours = self._palette[:, values[0]]
            pixels, valid = colours[:3], valid & (colours[3] > 0)
        else:
            pixels = values if self._is_8_bit else _stretched(values, *self._limits)
        if not valid.all():
            pixels = pixels * valid
        return Patch(pixels if len(pixels) == 3 else np.repeat(pixels, 3, axis=0), valid)

    def _values(
        self, window: Rect, shape: tuple[int, int], *, blend: bool
    ) -> tuple[NDArray[Any], Bools]:
        values = self._source.read(self.bands, window, shape, blend=blend)
        values = np.abs(values) if np.iscomplexobj(values) else values
        valid = np.ones(shape, bool)
        for low, high in self._nodata:
            valid &= ~((values >= low) & (values <= high)).all(axis=0)
        if self._is_8_bit and not valid.all():
            # Where 255 means no data, the deck of a white boat has that value too.
            closed = cv2.morphologyEx(valid.view(np.uint8), cv2.MORPH_CLOSE, _WIDEST_SATURATED_SPOT)
            valid = closed.view(bool)
        if values.dtype.kind == "f":
            valid &= np.isfinite(values).all(axis=0)
        if self._alpha:
            valid &= self._source.read([self._alpha], window, shape, blend=False)[0] > 0
        if self._has_mask:
            valid &= self._source.read_mask(window, shape)
        return values, valid

    @cached_property
    def _alpha(self) -> int | None:
        """Some files tag near infrared as alpha. True alpha is nearly all clear or opaque."""
        meanings = self._source.dataset.colorinterp
        if ColorInterp.alpha not in meanings:
            return None
        band: int = meanings.index(ColorInterp.alpha) + 1
        parts = [self._source.read([band], *part, blend=False).ravel() for part in self._samples]
        sample = np.concatenate(parts)
        return band if np.mean((sample == 0) | (sample == sample.max())) > 0.9 else None

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        """Each band's darkest and brightest value, leaving out the extremes."""
        # The patches can all miss the data of a mosaic that is mostly empty.
        for parts in (self._samples, [_thinned(self._source.extent)]):
            read = (self._values(*part, blend=False) for part in parts)
            # Zero in every band is a collar, even where the file does not say so.
            sample = np.hstack([values[:, valid & values.any(axis=0)] for values, valid in read])
            if sample.size:
                low, high = np.percentile(sample, _STRETCH_PERCENTILES, axis=1)
                return low, np.where(high > low, high, low + 1)
        return np.zeros(len(self.bands)), np.ones(len(self.bands))

    @cached_property
    def _samples(self) -> list[tuple[Rect, tuple[int, int]]]:
        """The windows to sample, each with the shape to read it at."""
        extent = self._source.extent
        is_small = extent.width * extent.height <= _LARGEST_WHOLE_SAMPLE
        if is_small or self._source.dataset.overviews(1):
            return [_thinned(extent)]
        places = (np.arange(_SAMPLE_PATCHES_A_SIDE) + 0.5) / _SAMPLE_PATCHES_A_SIDE
        centres = product((places * extent.height).astype(int), (places * extent.width).astype(int))
        reach = _SAMPLE_SIDE // _SAMPLE_PATCHES_A_SIDE // 2
        windows = (Rect(x, y, x, y).grown(reach).within(extent) for y, x in centres)
        return [(window, (window.height, window.width)) for window in windows]


def _thinned(extent: Rect) -> tuple[Rect, tuple[int, int]]:
    return extent, (min(extent.height, _SAMPLE_SIDE), min(extent.width, _SAMPLE_SIDE))


def _natural_bands(dataset: Any) -> tuple[int, ...]:
    """By the bands' names first, since GDAL tags any three bytes as RGB unless told otherwise."""
    names = [(description or "").strip().lower() for description in dataset.descriptions]
    for meanings in (names, [meaning.name for meaning in dataset.colorinterp]):
        if set(_RGB) <= set(meanings):
            return tuple(meanings.index(colour) + 1 for colour in _RGB)
    return (1, 2, 3) if dataset.count >= 3 else (1,)


def _checked(bands: Sequence[int], source: Source) -> tuple[int, ...]:
    count = source.stored.count
    if len(bands) not in (1, 3) or not all(1 <= band <= count for band in bands):
        raise RasterError(
            f"{source.name} has {count} band(s); give one or three numbers from 1 to {count}."
        )
    return tuple(bands)


def _palette(dataset: Any, bands: Sequence[int]) -> Pixels | None:
    """(4, values) RGBA, for a band that has a colour table."""
    if len(bands) > 1 or dataset.colorinterp[bands[0] - 1] != ColorInterp.palette:
        return None
    table = dataset.colormap(bands[0])
    palette = np.zeros((4, 2**16), np.uint8)
    palette[:, list(table)] = np.transpose(list(table.values()))
    return palette


def _stretched(values: NDArray[Any], low: Floats, high: Floats) -> Pixels:
    """Band by band and in place, or the floats would take more memory than the network."""
    pixels = np.empty(values.shape, np.uint8)
    for band, (darkest, brightest) in enumerate(np.array([low, high], np.float32).T):
        levels = np.fmax(values[band], darkest)  # fmax and fmin, unlike clip, replace NaN
        np.fmin(levels, brightest, out=levels)
        levels -= darkest
        levels *= 255 / (brightest - darkest)
        levels += 0.5
        pixels[band] = levels
    return pixels

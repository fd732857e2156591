"""Join adjoining sheets into mosaics, so that an object on their border is found once and whole."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import count
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import shapely
from rasterio.dtypes import dtype_rev, typename_fwd
from rasterio.enums import ColorInterp

from .inputs import RasterFile, Sheet
from .source import open_source

_WIDEST_MARGIN = 0.15  # sheets that share a wider strip than this share of a side are two images


class _Kind(NamedTuple):
    """What sheets must have in common."""

    crs: str
    pixel_size: tuple[float, float]
    dtype: str
    meanings: tuple[ColorInterp, ...]
    names: tuple[str | None, ...]
    nodata: str | None
    palette: tuple[tuple[int, ...], ...]


class _Sheet(NamedTuple):
    raster: RasterFile
    bounds: tuple[float, float, float, float]
    size: tuple[int, int]


def with_mosaics(rasters: Sequence[RasterFile]) -> list[RasterFile]:
    if len(rasters) == 1:
        return list(rasters)
    kinds: dict[_Kind, list[_Sheet]] = defaultdict(list)
    for raster in rasters:
        with closing(open_source(raster)) as source:
            grid, data = source.to_map, source.stored
            if (
                source.crs
                and source.dataset is data
                and grid.b == grid.d == 0
                and grid.a > 0 > grid.e
            ):
                kinds[_kind_of(data)].append(_Sheet(raster, data.bounds, (data.width, data.height)))
    mosaics: dict[str, RasterFile] = {}
    for kind, sheets in kinds.items():
        for group in _adjoining(sheets, kind.pixel_size[0]):
            names = [Sheet(sheet.raster.name, sheet.bounds) for sheet in group]
            mosaic = RasterFile(_as_vrt(group, kind), sheets=names)
            mosaics |= {sheet.raster.address: mosaic for sheet in group}
    in_order = (mosaics.get(raster.address, raster) for raster in rasters)
    return list({id(raster): raster for raster in in_order}.values())


def _kind_of(data: Any) -> _Kind:
    has_palette = data.colorinterp[0] == ColorInterp.palette
    return _Kind(
        data.crs.to_wkt(),
        (float(f"{data.res[0]:.6g}"), float(f"{data.res[1]:.6g}")),
        data.dtypes[0],
        tuple(data.colorinterp),
        tuple(data.descriptions),
        None if data.nodata is None else repr(data.nodata),
        tuple(data.colormap(1).values()) if has_palette else (),
    )


def _adjoining(sheets: Sequence[_Sheet], pixel: float) -> Iterator[list[_Sheet]]:
    """Each sheet goes on the first layer where it covers no other, so that two dates stay apart."""
    bounds = np.array([sheet.bounds for sheet in sheets])
    sides = bounds[:, 2:] - bounds[:, :2]
    reaches = shapely.box(*(bounds + np.array([-1, -1, 1, 1]) * pixel).T)
    tree, layers = shapely.STRtree(reaches), np.full(len(sheets), -1)
    for row, reach in enumerate(reaches):
        near = tree.query(reach)
        shared = np.minimum(bounds[near, 2:], bounds[row, 2:]) - np.maximum(
            bounds[near, :2], bounds[row, :2]
        )
        covered = near[(shared > _WIDEST_MARGIN * np.minimum(sides[near], sides[row])).all(axis=1)]
        layers[row] = next(layer for layer in count() if layer not in layers[covered])
    for layer in np.unique(layers):
        for block in shapely.get_parts(shapely.union_all(reaches[layers == layer])):
            rows = [row for row in sorted(tree.query(block, "intersects")) if layers[row] == layer]
            if len(rows) > 1:
                yield [sheets[row] for row in rows]


def _as_vrt(sheets: Sequence[_Sheet], kind: _Kind) -> str:
    bounds = np.array([sheet.bounds for sheet in sheets])
    pixel = (bounds[0, 2:] - bounds[0, :2]) / sheets[0].size
    (left, bottom), (right, top) = bounds[:, :2].min(axis=0), bounds[:, 2:].max(axis=0)
    width, height = np.round((right - left, top - bottom) / pixel).astype(int)
    offsets = np.round(np.column_stack([bounds[:, 0] - left, top - bounds[:, 3]]) / pixel, 3)
    root = _element(None, "VRTDataset", rasterXSize=width, rasterYSize=height)
    _element(root, "SRS", kind.crs)
    _element(root, "GeoTransform", ",".join(map(str, (left, pixel[0], 0, top, 0, -pixel[1]))))

    def add_sources(band: Element, number: int | str) -> None:
        for sheet, (x, y) in zip(sheets, offsets, strict=True):
            source, size = (
                _element(band, "ComplexSource"),
                {"xSize": sheet.size[0], "ySize": sheet.size[1]},
            )
            _element(source, "SourceFilename", sheet.raster.address)
            _element(source, "SourceBand", number)
            _element(source, "SrcRect", xOff=0, yOff=0, **size)
            _element(source, "DstRect", xOff=x, yOff=y, **size)
            _element(source, "UseMaskBand", "true")  # a collar must not cover its neighbour

    for number, meaning in enumerate(kind.meanings, start=1):
        band = _element(
            root, "VRTRasterBand", dataType=typename_fwd[dtype_rev[kind.dtype]], band=number
        )
        _element(band, "ColorInterp", meaning.name)
        _element(band, "Description", kind.names[number - 1] or "")
        if kind.nodata:
            _element(band, "NoDataValue", kind.nodata)
        if kind.palette:
            table = _element(band, "ColorTable")
            for colour in kind.palette:
                _element(table, "Entry", **dict(zip(("c1", "c2", "c3", "c4"), colour, strict=True)))
        add_sources(band, number)
    if not kind.nodata and ColorInterp.alpha not in kind.meanings:
        add_sources(
            _element(_element(root, "MaskBand"), "VRTRasterBand", dataType="Byte"), "mask,1"
        )
    return tostring(root, encoding="unicode")


def _element(parent: Element | None, tag: str, text: object = "", **values: object) -> Element:
    attributes = {key: str(value) for key, value in values.items()}
    element = Element(tag, attributes) if parent is None else SubElement(parent, tag, attributes)
    element.text = str(text)
    return element

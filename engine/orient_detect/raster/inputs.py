"""What the user named as imagery: files, folders and addresses."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from ..errors import RasterError

_SUFFIXES = {".tif", ".tiff", ".vrt", ".jp2", ".jpg", ".jpeg", ".png", ".webp", ".img", ".bmp"}


@dataclass(frozen=True)
class Overrides:
    """What a QGIS layer says about its file. These win over the file."""

    crs: str | None = None
    nodata: Sequence[tuple[float, float]] = ()  # more ranges of values that mean no data
    use_file_nodata: bool = True
    y_up: bool = False  # QGIS hangs an image with no georeferencing below the x axis


class Sheet(NamedTuple):
    name: str
    bounds: tuple[float, float, float, float]


@dataclass(frozen=True)
class RasterFile:
    """All that is needed to open a raster, here or on a cluster's worker."""

    address: str = field(repr=False)
    overrides: Overrides = field(default_factory=Overrides)
    sheets: Sequence[Sheet] = ()  # of a mosaic
    opened: Any = field(default=None, repr=False)  # a rasterio dataset that is not ours to close

    @property
    def name(self) -> str:
        if self.sheets:
            return f"the mosaic of {self.sheets[0].name} and {len(self.sheets) - 1} more"
        return public_name(self.address)


def listed_rasters(inputs: Iterable[str | os.PathLike[str]]) -> list[RasterFile]:
    """Each raster once, with folders replaced by the rasters directly in them."""
    rasters: dict[str, str] = {}
    for given in (os.fspath(each) for each in inputs):
        for raster in _in_folder(Path(given)) if os.path.isdir(given) else [given]:
            rasters.setdefault(os.path.realpath(raster), raster)
    if not rasters:
        raise RasterError("No raster was given; name at least one.")
    return [RasterFile(os.path.abspath(r) if os.path.exists(r) else r) for r in rasters.values()]


def public_name(address: str) -> str:
    """The file's name alone. The rest of an address can hold a login or a key."""
    if address.startswith("/vsicurl?"):
        address = unquote(address.rpartition("url=")[2].partition("&")[0])
    if "://" in address:
        url = urlsplit("//" + address.partition("://")[2])
        return PurePosixPath(unquote(url.path)).name or url.hostname or "raster"
    if "password" in address.lower() and not os.path.exists(address):
        return "database raster"
    return Path(address).name


def _in_folder(folder: Path) -> list[str]:
    paths = sorted(str(p) for p in folder.glob("[!.]*") if p.suffix.lower() in _SUFFIXES)
    if not paths:
        raise RasterError(f"{folder} holds no rasters; name a file, or the folder that has them.")
    return paths

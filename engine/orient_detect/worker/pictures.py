"""Open the imagery that the plugin describes."""

from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path

import numpy as np

from ..boxes import Pixels
from ..errors import RasterError, UnopenedRasterError
from ..raster.file_picture import FilePicture
from ..raster.handed_picture import Bounds, HandedLayer, HandedPicture
from ..raster.inputs import Overrides, RasterFile
from ..raster.picture import Picture
from .channel import Message, Request


def raster_file(description: Message) -> RasterFile:
    return RasterFile(description["address"], Overrides(**description["overrides"]))


def opened_picture(
    request: Request, imagery: Message, gsd_m: float | None, stack: ExitStack
) -> Picture:
    """The engine reads a file itself if it can, and otherwise asks QGIS for the pixels."""
    if imagery["file"]:
        with suppress(UnopenedRasterError):
            opened = FilePicture(raster_file(imagery["file"]), imagery["bands"])
            return stack.enter_context(closing(opened))
    layer = HandedLayer(**imagery["layer"])
    fetch, near = partial(_fetched, request, layer.key), np.array(imagery["near"])
    return HandedPicture(layer, fetch, gsd_m, near, imagery["screen_pixel"])


def _fetched(request: Request, key: str, bounds: Bounds, shape: tuple[int, int]) -> Pixels:
    """The pixels come in a file, as megabytes of JSON would hold up QGIS's window."""
    reply = request.ask("pixels", key=key, bounds=bounds, shape=shape)
    if not reply["path"]:
        raise RasterError(
            "QGIS could not hand over the imagery; free some disk space and try again."
        )
    pixels = np.fromfile(reply["path"], np.uint8).reshape(*shape, 4)
    Path(reply["path"]).unlink()
    return pixels

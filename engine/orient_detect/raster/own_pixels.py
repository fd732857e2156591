"""An image at its own pixels, which is how labels in pixels see it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from affine import Affine

from .file_picture import FilePicture
from .inputs import RasterFile
from .scale import Grid
from .view import View


@contextmanager
def own_pixels(path: Path) -> Iterator[View]:
    with closing(FilePicture(RasterFile(str(path)))) as picture:
        yield View(picture, Grid(Affine.identity(), None))

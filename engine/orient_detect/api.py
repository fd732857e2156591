"""The Python interface."""

import math
import os
from collections.abc import Callable, Iterable, Sequence

import geopandas
from rasterio.io import DatasetReader

from .area import rectangle
from .errors import RasterError
from .model_file import open_model
from .polygons import Polygons, read_area
from .raster.inputs import RasterFile, listed_rasters
from .run import MOST_BOXES
from .settings import DEFAULT_CONFIDENCE, DEFAULT_MODEL, Settings
from .survey import Survey
from .table import as_tables

Address = str | os.PathLike[str]


def detect(
    raster: Address | Sequence[Address] | DatasetReader,
    *,
    model: Address = DEFAULT_MODEL,
    conf: float = DEFAULT_CONFIDENCE,
    classes: str | Sequence[str] | None = None,
    min_length: float = 0,
    max_length: float = math.inf,
    gsd: float | None = None,
    bbox: Sequence[float] | None = None,
    aoi: Polygons | None = None,
    bands: Sequence[int] | None = None,
    tile: int | None = None,
    scales: Sequence[float] = (1,),
    thorough: bool = False,
    device: str = "auto",
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> geopandas.GeoDataFrame:
    """Find oriented objects, and return one row for each, in the raster's CRS.

    Args:
        raster: A file, a folder of them, an address that GDAL opens, or a list of these; or an
            open rasterio dataset, which stays open.
        model: A starter model's name, or a model file.
        conf: The lowest score to keep.
        classes: The classes to keep. The default is all of the model's.
        min_length: The shortest box to keep, in metres.
        max_length: The longest box to keep, in metres.
        gsd: The ground pixel size to run at, in metres. The default is the model's.
        bbox: ``(xmin, ymin, xmax, ymax)`` in the raster's CRS. Boxes centred in it are kept.
        aoi: A polygon file or GeoDataFrame, in any CRS. Boxes centred in it are kept.
        bands: The red, green and blue band, or one grey band, counted from 1.
        tile: The side of a tile in pixels. It changes speed and memory, not the result.
        scales: Search at each of these enlargements and merge the boxes. They must include 1.
        thorough: Average four mirrored and enlarged looks at each tile. It is more accurate, and
            several times slower.
        device: ``auto``, ``cpu``, ``cuda`` or ``mps``.
        scheduler: The address of a Dask scheduler whose workers search the tiles.
        progress: Called after each tile with the share done, from 0 to 1.

    Raises:
        OrientDetectError: With the cause and the cure, for any mistake in the input.
    """
    if isinstance(raster, str | os.PathLike):
        rasters = listed_rasters([raster])
    elif isinstance(raster, Iterable):
        rasters = listed_rasters(raster)
    elif raster.closed or scheduler:
        raise RasterError("The dataset is closed, or would have to go to a cluster; give its path.")
    else:
        rasters = [RasterFile(raster.name, opened=raster)]
    names = [classes] if isinstance(classes, str) else classes
    survey = Survey(
        open_model(model),
        Settings(conf, names, gsd, bands, tile, scales, min_length, max_length, thorough),
        device,
        None if bbox is None else rectangle(bbox),
        None if aoi is None else read_area(aoi),
        scheduler,
    )
    (table,) = as_tables(survey.findings(rasters, progress), rows=MOST_BOXES)
    survey.finish()
    return table

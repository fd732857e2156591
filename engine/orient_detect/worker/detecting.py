"""The ``plan`` and ``detect`` requests."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import numpy as np
import shapely

from ..boxes import Pixels
from ..cores import tiles_in_network
from ..errors import RasterError, UnopenedRasterError
from ..map_boxes import MapBoxes
from ..raster.file_picture import FilePicture
from ..raster.handed_picture import Bounds, HandedLayer, HandedPicture
from ..raster.inputs import Overrides, RasterFile
from ..raster.picture import Picture
from ..run import Run, check_box_count
from ..settings import Settings
from ..survey import job_journal
from ..tile_search import TileSearch
from .channel import Message, Request
from .earlier_boxes import EarlierBoxes
from .models import warm_model

_BOXES_A_MESSAGE, _IDS_A_MESSAGE = 500, 200  # so that no message holds up QGIS's window
_WORK_BESIDE_THE_NETWORK = 1.5  # reading, merging and storing, as a factor on its time


def plan(request: Request) -> Message:
    with _opened_run(request) as run:
        pixels = [tile.window.area for _, tiles in run.plan for tile in tiles]
        busiest = max(sum(pixels) / tiles_in_network(), *pixels)
        seconds = busiest * warm_model(request.message["model"]).seconds_a_pixel
        return {
            "gsd": run.grid.gsd_m,
            "bands": list(run.picture.bands),
            "hectares": run.ground.hectares([run.searched])[0] if run.ground else None,
            "seconds": seconds * _WORK_BESIDE_THE_NETWORK,
            "web_tiles": run.web_tiles,
        }


def detect(request: Request) -> Message:
    message = request.message
    model, settings = warm_model(message["model"]).model, Settings(**message["settings"])
    journal = job_journal(model, settings, [message["layer"]["key"]])
    with _opened_run(request) as run, closing(run.steps(journal)) as steps:
        earlier = EarlierBoxes(run, message["boxes_file"])
        request.tell("started", classes=run.card.classes, record=run.record())
        box_count = earlier.layer_size
        for step in steps:
            found, replaced = earlier.reconciled(step)
            box_count += len(found) - len(replaced)
            check_box_count(box_count)
            for part in run.on_map(found).in_parts(_BOXES_A_MESSAGE) if found else ():
                request.tell("boxes", rows=_rows(part))
            for start in range(0, len(replaced), _IDS_A_MESSAGE):
                request.tell("replaced", ids=replaced[start : start + _IDS_A_MESSAGE].tolist())
            request.tell("progress", share=step.progress)
            request.stop_if_cancelled()
        journal.discard()
        return {"valid_share": run.valid_share, "is_web": run.picture.is_web}


def raster_file(description: Message) -> RasterFile:
    return RasterFile(description["address"], Overrides(**description["overrides"]))


@contextmanager
def _opened_run(request: Request) -> Iterator[Run]:
    message = request.message
    warm, settings = warm_model(message["model"]), Settings(**message["settings"])
    card, layer = warm.model.card, HandedLayer(**message["layer"])
    area = shapely.from_wkt(message["area"])
    with ExitStack() as stack:
        picture: Picture | None = None
        if message["file"]:
            with suppress(UnopenedRasterError):
                opened = FilePicture(raster_file(message["file"]), settings.bands)
                picture = stack.enter_context(closing(opened))
        if not picture:
            near = shapely.get_coordinates((area or shapely.box(*layer.bounds)).centroid)[0]
            gsd_m, fetch = settings.gsd or card.gsd_m, partial(_fetched, request)
            picture = HandedPicture(layer, fetch, gsd_m, near, message["screen_pixel"])
        yield Run(picture, TileSearch(warm.runner, card, settings.conf), settings, area)


def _fetched(request: Request, bounds: Bounds, shape: tuple[int, int]) -> Pixels:
    """The pixels come in a file, as megabytes of JSON would hold up QGIS's window."""
    reply = request.ask("pixels", bounds=bounds, shape=shape)
    if not reply["path"]:
        raise RasterError(
            "QGIS could not hand over the imagery; free some disk space and try again."
        )
    pixels = np.fromfile(reply["path"], np.uint8).reshape(*shape, 4)
    Path(reply["path"]).unlink()
    return pixels


def _rows(boxes: MapBoxes) -> list[Message]:
    columns = {
        # NaN alone differs from itself, and JSON has no word for it.
        name: [value if value == value else None for value in values.tolist()]
        for name, values in boxes.fields.items()
    }
    columns["wkb"] = shapely.to_wkb(shapely.polygons(boxes.corners), hex=True)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

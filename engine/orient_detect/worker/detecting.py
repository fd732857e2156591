"""The ``plan`` and ``detect`` requests."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import shapely

from ..cores import tiles_in_network
from ..map_boxes import MapBoxes
from ..run import Run, check_box_count
from ..search import workloads
from ..settings import Settings
from ..survey import Finding, job_journal
from ..table import as_tables
from ..tile_search import TileSearch
from ..writers.vector import ROWS_AT_ONCE, check_vector_output, write_vector
from .channel import Message, Request
from .earlier_boxes import EarlierBoxes
from .models import warm_model
from .pictures import opened_picture

_BOXES_A_MESSAGE, _IDS_A_MESSAGE = 250, 200  # so that no message holds up QGIS's window
_WORK_BESIDE_THE_NETWORK = 2  # reading, merging and storing, as a factor on its time


def plan(request: Request) -> Message:
    with _opened_run(request) as run:
        pixels = workloads(run.plan)
        busiest = max(sum(pixels) / tiles_in_network(), *pixels)
        seconds = busiest * warm_model(request.message["model"]).seconds_a_pixel
        return {
            "gsd": run.grid.gsd_m,
            "looks_closely": run.looks_closely,
            "bands": list(run.picture.bands),
            "hectares": run.ground.hectares([run.searched])[0] if run.ground else None,
            "seconds": seconds * _WORK_BESIDE_THE_NETWORK,
            "web_tiles": run.web_tiles,
        }


def detect(request: Request) -> Message:
    message = request.message
    model, settings = warm_model(message["model"]).model, Settings(**message["settings"])
    journal = job_journal(model, settings, [message["imagery"]["layer"]["key"]])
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


def detect_to_file(request: Request) -> Message:
    message = request.message
    model, settings = warm_model(message["model"]).model, Settings(**message["settings"])
    path = Path(message["path"])
    journal = job_journal(model, settings, [message["imagery"]["layer"]["key"]])
    check_vector_output(path, overwrite=True)  # as Processing's own algorithms do

    def report(share: float) -> None:
        request.tell("progress", share=share)
        request.stop_if_cancelled()

    with _opened_run(request) as run:
        boxes = run.all_boxes(journal, report)
        picture = run.picture
        finding = Finding(picture.name, boxes, picture.crs, picture.extent, run.record())
        write_vector(as_tables([finding], ROWS_AT_ONCE), path)
        journal.discard()
        counts = dict(Counter(boxes.fields["class"]).most_common())
        return {"valid_share": run.valid_share, "is_web": picture.is_web, "counts": counts}


@contextmanager
def _opened_run(request: Request) -> Iterator[Run]:
    message = request.message
    warm, settings = warm_model(message["model"]), Settings(**message["settings"])
    card, area = warm.model.card, shapely.from_wkt(message["area"])
    with ExitStack() as stack:
        picture = opened_picture(request, message["imagery"], settings.gsd or card.gsd_m, stack)
        yield Run(picture, TileSearch(warm.runner, card, settings.conf), settings, area)


def _rows(boxes: MapBoxes) -> list[Message]:
    columns = {
        # NaN alone differs from itself, and JSON has no word for it.
        name: [value if value == value else None for value in values.tolist()]
        for name, values in boxes.fields.items()
    }
    columns["wkb"] = shapely.to_wkb(shapely.polygons(boxes.corners), hex=True)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

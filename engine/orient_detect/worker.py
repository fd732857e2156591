"""The engine as the plugin's child process. It speaks JSON lines; docs/architecture.md lists them.

It stays alive between runs, and exits as soon as its standard input closes.
"""

import json
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any, NamedTuple

import shapely

from .card import Card
from .errors import ModelError, OrientDetectError
from .map_boxes import MapBoxes
from .model_file import model_path, open_model, starter_models
from .raster.source import Overrides
from .run import open_run
from .runners import Runner, open_runner
from .settings import Settings

Message = dict[str, Any]

_BOXES_A_MESSAGE = 1000  # so that reading one never holds up QGIS's window


class Request(NamedTuple):
    message: Message
    cancelled: Event


def main() -> None:
    # Native libraries print to standard output, so the messages get a private copy of it.
    channel = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(message: Message) -> None:
        print(json.dumps(message), file=channel, flush=True)

    # On Windows an import hangs while another thread waits on standard input. Opening a model
    # imports all that a run needs, torch too where there is a GPU, so it comes first.
    send({"event": "ready", "models": list(_starters())})
    requests: SimpleQueue[Request] = SimpleQueue()
    Thread(target=_listen, args=[requests], daemon=True).start()
    while True:
        request = requests.get()
        for message in _answers(request):
            send({"run": request.message["run"], **message})


def _starters() -> Iterator[Message]:
    for name in starter_models():
        try:
            card, _ = _loaded(name)
        except ModelError:
            traceback.print_exc()  # a run with this model will tell the user
        else:
            yield {"name": name, "classes": card.classes, "terms": card.terms}


def _listen(requests: SimpleQueue[Request]) -> None:
    cancelled = Event()
    try:
        # A reader of its own: Python aborts on exit if a thread is still inside sys.stdin.
        for line in os.fdopen(os.dup(sys.stdin.fileno()), "rb"):
            message = json.loads(line)
            cancelled.set()  # any message ends the run before it
            if message["command"] == "detect":
                cancelled = Event()
                requests.put(Request(message, cancelled))
    finally:
        os._exit(0)  # at once, even in the middle of a tile: the engine has no file to finish


def _answers(request: Request) -> Iterator[Message]:
    try:
        yield from _detect(request)
    except OrientDetectError as error:
        yield {"event": "failed", "message": str(error)}


def _detect(request: Request) -> Iterator[Message]:
    message = request.message
    card, runner = _loaded(message["model"])
    settings = Settings(conf=message["conf"])
    area = shapely.from_wkt(message["area"])
    overrides = Overrides(**message["overrides"])
    with open_run(message["raster"], runner, card, settings, area, overrides) as run:
        yield {"event": "started", "classes": card.classes}
        with closing(run.steps()) as steps:
            for boxes, progress in steps:
                for rows in _rows(boxes):
                    yield {"event": "boxes", "rows": rows}
                yield {"event": "progress", "share": progress}
                if request.cancelled.is_set():
                    yield {"event": "cancelled"}
                    return
        yield {"event": "finished", "had_data": run.had_data}


def _rows(boxes: MapBoxes) -> Iterator[list[Message]]:
    for start in range(0, len(boxes.corners), _BOXES_A_MESSAGE):
        part = slice(start, start + _BOXES_A_MESSAGE)
        columns = {
            # NaN alone differs from itself, and JSON has no word for it.
            name: [value if value == value else None for value in values[part].tolist()]
            for name, values in boxes.fields.items()
        }
        columns["wkb"] = shapely.to_wkb(shapely.polygons(boxes.corners[part]), hex=True)
        yield [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _loaded(model: str) -> tuple[Card, Runner]:
    path = model_path(model)
    return _loaded_file(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _loaded_file(path: Path, _modified: int) -> tuple[Card, Runner]:
    model = open_model(path)
    return model.card, open_runner(model)


if __name__ == "__main__":
    main()

"""Keep the finished tiles of a long job, so that running it again resumes it.

A journal is an SQLite file in the user's cache folder. A job of a few seconds never makes one, and
a job that ends deletes its own. If it cannot be written, the job goes on without it.
"""

import hashlib
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from .boxes import Detections
from .cache import fresh_folder
from .crew import Crew, in_order
from .tile_search import Pass, TileResult
from .tiles import Tile

_SECONDS_BETWEEN_WRITES = 1


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


class Journal:
    def __init__(self, job: str) -> None:
        self._path = Path()  # no database, should the folder be out of reach
        self._unwritten: list[tuple[str, bytes]] = []
        self._last_write = time.monotonic()
        self._known: dict[str, bytes] = {}
        self.resumed_tiles = 0
        with suppress(OSError, sqlite3.Error):
            self._path = fresh_folder("journals") / f"{job}.journal"
            if self._path.exists():
                with closing(sqlite3.connect(self._path)) as database:
                    self._known = dict(database.execute("SELECT key, boxes FROM tiles"))

    def results(
        self, imagery: str, crew: Crew, sweep: Pass, tiles: Sequence[Tile]
    ) -> Iterator[TileResult]:
        """As `in_order`, but a tile that is in the journal is not searched again."""
        keys = {tile: fingerprint(imagery, sweep, tile) for tile in tiles}
        fresh = in_order(crew, sweep, [tile for tile in tiles if keys[tile] not in self._known])
        for key in keys.values():
            if key in self._known:
                self.resumed_tiles += 1
                rows = np.frombuffer(self._known.pop(key)).reshape(-1, 7)
                yield TileResult(Detections(rows[:, :5], rows[:, 5], rows[:, 6].astype(int)), 1)
                continue
            found, valid_share = result = next(fresh)
            if valid_share == 1:  # a gap may be a web tile that loads next time
                rows = np.column_stack([found.boxes, found.scores, found.labels])
                self._unwritten.append((key, rows.tobytes()))
            if time.monotonic() - self._last_write > _SECONDS_BETWEEN_WRITES:
                self._write()
            yield result

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _write(self) -> None:
        rows, self._unwritten, self._last_write = self._unwritten, [], time.monotonic()
        with suppress(OSError, sqlite3.Error), closing(sqlite3.connect(self._path)) as database:
            database.execute("PRAGMA synchronous = OFF")  # a power cut only costs time
            database.execute("CREATE TABLE IF NOT EXISTS tiles (key TEXT PRIMARY KEY, boxes BLOB)")
            database.executemany("REPLACE INTO tiles VALUES (?, ?)", rows)
            database.commit()

"""Who runs the tile function, and the queue that keeps them busy."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from .cores import worker_count
from .imagery import Imagery
from .tile_search import Pass, TileResult, TileSearch
from .tiles import Tile


class Crew(Protocol):
    size: int  # batches in work at once
    batch_size: int

    def submit(self, sweep: Pass, tiles: Sequence[Tile]) -> Future[list[TileResult]]: ...

    def close(self) -> None: ...


class Threads:
    """Reading, the network and numpy all release Python's lock, so threads use every core."""

    def __init__(self, search: TileSearch, imagery: Imagery) -> None:
        self.size, self.batch_size = worker_count(), search.runner.batch_size
        self._search, self._imagery, self._pool = search, imagery, ThreadPoolExecutor(self.size)

    def submit(self, sweep: Pass, tiles: Sequence[Tile]) -> Future[list[TileResult]]:
        return self._pool.submit(self._search, self._imagery, sweep, tiles)

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


def in_order(crew: Crew, sweep: Pass, tiles: Sequence[Tile]) -> Iterator[TileResult]:
    """Little is queued, so memory stays flat and stopping early is quick."""
    queued: deque[Future[list[TileResult]]] = deque()
    for start in range(0, len(tiles), crew.batch_size):
        queued.append(crew.submit(sweep, tiles[start : start + crew.batch_size]))
        if len(queued) > 2 * crew.size:
            yield from queued.popleft().result()
    while queued:
        yield from queued.popleft().result()

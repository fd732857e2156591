"""Run the tile function on a Dask cluster. Its workers must see the raster at the same address."""

from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple
from uuid import uuid4

from .errors import SettingError
from .model_file import Model, model_from_bytes
from .raster.file_picture import FilePicture
from .raster.inputs import RasterFile
from .raster.scale import Grid
from .raster.view import View
from .runners import open_runner
from .tile_search import Pass, TileResult, TileSearch
from .tiles import Tile

_WAIT_SECONDS = 15


class Cluster:
    def __init__(self, address: str, model: Model, device: str) -> None:
        try:
            from distributed import Client
        except ModuleNotFoundError as error:
            raise SettingError("--scheduler needs Dask; install orient-detect[cluster].") from error
        try:
            self.client: Any = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
            self.client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise SettingError(
                "No Dask scheduler with a worker answers at that address; "
                "start 'dask scheduler' and 'dask worker' first."
            ) from error
        # As a task and not scattered data, it is sent again if the workers that held it die.
        self.model = self.client.submit(bytes, model.content)
        self.device = device

    def close(self) -> None:
        self.client.close()


class _Order(NamedTuple):
    """What a worker needs to see the same view as we do."""

    key: str
    raster: RasterFile
    bands: Sequence[int]
    grid: Grid
    min_score: float
    device: str


class ClusterCrew:
    batch_size = 1

    def __init__(
        self, cluster: Cluster, picture: FilePicture, grid: Grid, min_score: float
    ) -> None:
        self._cluster = cluster
        self._order = _Order(
            uuid4().hex, picture.raster, picture.bands, grid, min_score, cluster.device
        )
        self.size: int = max(sum(cluster.client.nthreads().values()), 2)

    def submit(self, sweep: Pass, tiles: Sequence[Tile]) -> Future[list[TileResult]]:
        # In a closure, because Dask would look into tuples and lists for tasks.
        order = self._order
        future: Future[list[TileResult]] = self._cluster.client.submit(
            lambda model: _on_worker(model, order, sweep, tiles), self._cluster.model, pure=False
        )
        return future

    def close(self) -> None:
        """Dask cancels the tasks whose futures are dropped."""


_opened: dict[str, tuple[TileSearch, View]] = {}
_opening = Lock()


def _on_worker(
    content: bytes, order: _Order, sweep: Pass, tiles: Sequence[Tile]
) -> list[TileResult]:
    with _opening:
        if order.key not in _opened:
            model = model_from_bytes(content, Path("model"))
            search = TileSearch(open_runner(model, order.device), model.card, order.min_score)
            _opened.clear()
            _opened[order.key] = search, View(FilePicture(order.raster, order.bands), order.grid)
        search, view = _opened[order.key]
    return search(view, sweep, tiles)

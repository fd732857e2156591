"""Plan each raster's run of a job, on the device that will end the job soonest."""

import shapely

from .model_file import Model
from .raster.picture import Picture
from .run import Run
from .runners import chosen_device, open_runner
from .search import workloads
from .settings import Settings
from .tile_search import TileSearch

# Two cores take a light network through this many in the ten seconds that a GPU needs to start.
_PIXELS_WORTH_A_GPU = 400e6


class RunPlanner:
    def __init__(self, model: Model, settings: Settings, device: str) -> None:
        self._model, self._settings = model, settings
        self._may_move = device == "auto" and model.card.is_light
        self._work_on("cpu" if self._may_move else device)

    def run_of(self, picture: Picture, area: shapely.Geometry | None, rasters_left: int) -> Run:
        run = Run(picture, self._in_tiles, self._settings, area)
        if self._may_move and sum(workloads(run.plan)) * rasters_left > _PIXELS_WORTH_A_GPU:
            self._may_move = False
            if (device := chosen_device("auto")) != "cpu":
                self._work_on(device)
                return self.run_of(picture, area, rasters_left)
        return run

    def _work_on(self, device: str) -> None:
        runner = open_runner(self._model, device)
        self._in_tiles = TileSearch(runner, self._model.card, self._settings.conf)

"""Time whole processes side by side: ours from file to GeoPackage, and the peers'."""

import argparse
import subprocess
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import rasterio

from devtools.drawn_scene import CRS, TRANSFORM, draw_scene
from orient_detect.settings import DEFAULT_MODEL

from .support.peer import peer_files
from .support.rasters import write_repeated
from .support.timing import command_line, contender, print_row, ratios, seconds_of, spread

_OURS = "command line"


def open_sea(path: Path) -> Path:
    pixels = draw_scene().pixels[:, 200:, :64]
    with rasterio.open(
        path, "w", "GTiff", 64, pixels.shape[1], 3, CRS, TRANSFORM, "uint8"
    ) as raster:
        raster.write(pixels)
    return path


def race(raster: Path, peers: tuple[Path, Path], rounds: int) -> dict[str, list[float]]:
    output = raster.with_name("boxes.gpkg")
    commands = {
        _OURS: command_line(raster, output),
        "Python": contender("python_api", raster, output),
        "bare loop, OpenVINO": contender("openvino_loop", raster, peers[1]),
        "bare loop, ONNX Runtime": contender("onnxruntime_loop", raster, peers[1]),
        "Ultralytics with SAHI": contender("sahi", raster, peers[0]),
    }
    seconds: dict[str, list[float]] = {name: [] for name in commands}
    for turn, (name, command) in product(range(rounds), commands.items()):
        if turn == 0 or seconds[name][0] < 30:  # once is enough to place a slow peer
            seconds[name].append(seconds_of(command))
    alone = subprocess.check_output(contender("network_alone", raster, DEFAULT_MODEL))
    return seconds | {"our network alone": [float(alone)]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dense", type=Path, help="8-bit RGB in metres; the default is drawn")
    parser.add_argument("--sparse", type=Path, help="the same, with few objects")
    parser.add_argument("--megapixels", type=int, nargs="+", default=[2, 100])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        peers = peer_files(folder)
        sources = {"dense": options.dense, "sparse": options.sparse or open_sea(folder / "sea.tif")}
        seconds_of(command_line(sources["sparse"], folder / "first.gpkg"))  # fills the caches
        print_row("imagery", "program", "seconds", f"against the {_OURS}", is_heading=True)
        for (kind, source), megapixels in product(sources.items(), options.megapixels):
            seconds = race(
                write_repeated(source, folder / "raster.tif", megapixels), peers, options.rounds
            )
            for program, times in seconds.items():
                ratio = spread(ratios(times, seconds[_OURS]), "x") if program != _OURS else ""
                print_row(f"{kind}, {megapixels} Mpx", program, spread(times), ratio)


if __name__ == "__main__":
    main()

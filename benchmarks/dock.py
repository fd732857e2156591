"""Time the plugin in a real QGIS: its start, the dock, Processing, and its longest pauses."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from devtools.demo import qgis_with_script
from devtools.find_qgis import private_qgis

from .support.contenders import bare_loop
from .support.peer import peer_files
from .support.rasters import write_repeated
from .support.timing import command_line, print_row, ratios, spread


def warm_loop_seconds(raster: Path, rounds: int) -> list[float]:
    import openvino

    network, seconds = openvino.compile_model(peer_files(raster.parent)[1], "CPU"), []
    for _ in range(rounds + 1):
        start = time.perf_counter()
        bare_loop(str(raster), network)
        seconds.append(time.perf_counter() - start)
    return seconds[1:]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raster", type=Path, nargs="?", help="8-bit RGB in metres; it is repeated")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--crowd", type=int, default=400, help="megapixels that hold 200,000 boxes")
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        folder = Path(name)
        sizes = {"screenful": 2, "large": 100, "crowd": options.crowd}
        rasters = {
            k: write_repeated(options.raster, folder / f"{k}.tif", mp) for k, mp in sizes.items()
        }
        loop = warm_loop_seconds(rasters["screenful"], options.rounds)
        command = command_line(rasters["large"], folder / "boxes.gpkg")
        job = {**rasters, "rounds": options.rounds, "command": command, "report": folder / "report"}
        script = Path(__file__).parent / "support" / "in_qgis.py"
        line, environment = qgis_with_script(
            private_qgis(), script, folder / "profiles" / "bench", sys.executable, job
        )
        subprocess.run(line, env=environment, check=False)
        seconds = json.loads((folder / "report").read_text())
    print_row("what", "seconds", "against", is_heading=True)
    for what, times in seconds.items():
        against = ""
        if what.startswith(("dock", "Processing")):
            against = (
                spread(ratios(times, seconds["command line, 100 Mpx"]), "x") + " the command line"
            )
        elif what.startswith("screenful"):
            against = spread(ratios(times, loop), "x") + " the warm OpenVINO loop"
        print_row(what, spread(times), against)


if __name__ == "__main__":
    main()

"""Time and peak memory of ``orient-detect detect`` as the raster grows. Not for Windows."""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from .support.rasters import write_repeated


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("raster", type=Path, nargs="?", help="8-bit RGB in metres; it is repeated")
    parser.add_argument("--megapixels", type=int, nargs="+", default=[2, 100, 1000])
    options = parser.parse_args()
    print(
        "| megapixels | boxes | seconds | megapixels a second | peak memory, MB |\n"
        + "|---" * 5
        + "|"
    )
    for megapixels in options.megapixels:
        with TemporaryDirectory() as folder:
            path = Path(folder) / "large.tif"
            write_repeated(options.raster, path, megapixels)
            command = [
                sys.executable,
                "-m",
                "orient_detect",
                "detect",
                str(path),
                "-o",
                f"{folder}/a.gpkg",
            ]
            start = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
                assert process.stdout
                boxes = process.stdout.read().split()[1]
                usage = os.wait4(process.pid, 0)[2]
            seconds = time.perf_counter() - start
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        cells = (
            megapixels,
            boxes,
            f"{seconds:.1f}",
            f"{megapixels / seconds:.1f}",
            f"{megabytes:.0f}",
        )
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()

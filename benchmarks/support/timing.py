"""Time whole processes, and print figures with their spread."""

import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path


def seconds_of(command: Sequence[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def contender(name: str, raster: Path, other: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", "benchmarks.support.contenders", name, raster, other]


def command_line(raster: Path, output: Path, *options: str) -> list[str | Path]:
    return [
        sys.executable,
        "-m",
        "orient_detect",
        "detect",
        raster,
        "-o",
        output,
        "--overwrite",
        *options,
    ]


def spread(values: Sequence[float], unit: str = "") -> str:
    """The median, and the range."""
    middle = f"{statistics.median(values):.2f}{unit}"
    return f"{middle} ({min(values):.2f} to {max(values):.2f})" if len(values) > 1 else middle


def ratios(first: Sequence[float], second: Sequence[float]) -> list[float]:
    """Round by round, so that a machine whose speed drifts is fair to both."""
    return [a / b for a, b in zip(first, second, strict=False)]


def print_row(*cells: object, is_heading: bool = False) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    if is_heading:
        print("|---" * len(cells) + "|")

#!/usr/bin/env python3
"""Set Orient Detect up and try it or test it. Needs only Python 3.11 or later.

All that it installs goes into the .dev folder beside this file.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

if sys.version_info < (3, 11):  # noqa: UP036 (this file must start on any Python)
    sys.exit("Orient Detect needs Python 3.11 or later.")

from devtools.checks import run_checks
from devtools.demo import run_demo
from devtools.environments import ROOT, engine_python
from devtools.find_qgis import QGIS_VERSION
from devtools.plugin_folder import write_zip
from devtools.screenshots import take_screenshots


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    demo = commands.add_parser("demo", help="run the main job in QGIS")
    demo.add_argument("raster", nargs="?", type=Path, help="the default is a drawn scene")
    test = commands.add_parser("test", help="lint, types, import rules and all tests")
    test.add_argument("--qgis", default=QGIS_VERSION, help="the version for the plugin's tests")
    commands.add_parser("zip", help="write the plugin's zip to dist/")
    commands.add_parser("screenshots", help="make the manual's pictures anew")
    benchmarks = sorted(path.stem for path in (ROOT / "benchmarks").glob("[a-z]*.py"))
    bench = commands.add_parser("bench", help="run a benchmark")
    bench.add_argument("name", nargs="?", choices=benchmarks, default="speed")
    bench.add_argument("options", nargs=argparse.REMAINDER, help="the benchmark's own")
    arguments = parser.parse_args()
    try:
        if arguments.command == "demo":
            return run_demo(arguments.raster)
        if arguments.command == "test":
            return run_checks(arguments.qgis)
        if arguments.command == "screenshots":
            return take_screenshots()
        if arguments.command == "zip":
            print(write_zip())
            return 0
        command = [
            str(engine_python("bench")),
            "-m",
            f"benchmarks.{arguments.name}",
            *arguments.options,
        ]
        return subprocess.call(command, env={**os.environ, "PYTHONPATH": str(ROOT)})
    except subprocess.CalledProcessError as error:
        sys.exit(
            f"Setting up stopped with status {error.returncode}; mend the above and try again."
        )


if __name__ == "__main__":
    sys.exit(main())

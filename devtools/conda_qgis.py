"""Install QGIS from conda-forge, and print the variables that it runs with as JSON.

Runs in the engine's environment, which has py-rattler:
``python -m devtools.conda_qgis PREFIX VERSION``.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

import rattler
from rattler.shell import ActivationVariables, PathModificationBehavior, Shell, activate


async def install(prefix: Path, version: str) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [f"qgis={version}", "python=3.11", "pip"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def activated_variables(prefix: Path) -> dict[str, str]:
    """What the packages' activation scripts set: where GDAL, PROJ and QGIS keep their data."""
    is_windows = os.name == "nt"
    variables = ActivationVariables(None, None, PathModificationBehavior.Prepend)
    activation = activate(prefix, variables, Shell.cmd_exe if is_windows else Shell.bash)
    script = prefix / ("variables.bat" if is_windows else "variables.sh")
    report = 'python -c "import json, os; print(json.dumps(dict(os.environ)))"'
    script.write_text(f"{activation.script}\n{report}\n")
    shell = ["cmd", "/q", "/c"] if is_windows else ["bash"]
    after = json.loads(subprocess.check_output([*shell, script]).splitlines()[-1])
    changed = {name: value for name, value in after.items() if os.environ.get(name) != value}
    folders = (
        each for each in after["PATH"].split(os.pathsep) if Path(each).is_relative_to(prefix)
    )
    return {**changed, "PATH": os.pathsep.join(folders), "PROJ_NETWORK": "OFF"}


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)  # or it would be recorded as part of QGIS's
    target = Path(sys.argv[1])
    asyncio.run(install(target, sys.argv[2]))
    print(json.dumps(activated_variables(target)))

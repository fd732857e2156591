import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

TESTS = Path(__file__).parents[1]


@contextmanager
def imagery_server(python, files):
    """In a process of its own, since QGIS holds Python's lock while it waits for a server."""
    command = [python, "-m", "tests.support.imagery_server", files]
    with subprocess.Popen(
        command, cwd=TESTS.parent, env={}, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            port, *place = process.stdout.readline().split()
            left, top, pixel = map(float, place)
            bounds = left, top - 608 * pixel, left + 800 * pixel, top
            yield SimpleNamespace(host=f"127.0.0.1:{port}", bounds=bounds)
        finally:
            process.kill()

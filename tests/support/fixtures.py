from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

import orient_detect
from devtools.drawn_scene import draw_scene, write_scene
from orient_detect.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def scene():
    return draw_scene()


@pytest.fixture(scope="session")
def scene_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "marina.tif"
    write_scene(path)
    return path


@pytest.fixture(scope="session")
def found(scene_path):
    """What the starter model finds in the drawn scene."""
    return orient_detect.detect(scene_path)


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[3] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("real imagery is not at ../shared/data")
    return folder


@pytest.fixture(scope="session")
def cli():
    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture(scope="session")
def refusal():
    """Runs a command that must fail with one plain sentence, and returns that."""

    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code != 0
        assert result.stderr.splitlines()[-1].startswith("Error: ")
        return result.stderr.splitlines()[-1]

    return run

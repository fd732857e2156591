from importlib.util import find_spec

import pytest

# The plugin's tests run in QGIS's Python, which has none of the engine's packages.
pytest_plugins = [] if find_spec("qgis") else ["support.fixtures"]


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the tests out of the user's cache folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ORIENT_DETECT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield

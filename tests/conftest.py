from importlib.util import find_spec

# The plugin's tests run in QGIS's Python, which has none of the engine's packages.
pytest_plugins = [] if find_spec("qgis") else ["support.fixtures"]

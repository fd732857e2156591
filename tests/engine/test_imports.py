"""What import-linter cannot say: a list of all that the plugin may import."""

import sys

import grimp


def test_the_plugin_imports_only_qgis_numpy_and_the_standard_library():
    graph = grimp.build_graph(
        "orient_detect_plugin", include_external_packages=True, cache_dir=None
    )
    packages = {module.partition(".")[0] for module in graph.modules}
    assert packages - sys.stdlib_module_names == {"orient_detect_plugin", "qgis", "numpy"}

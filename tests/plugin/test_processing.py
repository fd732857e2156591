"""The four algorithms: as tasks, in a model, and in ``qgis_process``."""

import json
import os
import subprocess

import pytest
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsVectorLayer,
)

from devtools.plugin_folder import PLUGIN_NAME, assemble_plugin
from support.web_layers import open_web


@pytest.fixture
def zones(tmp_path):
    ring = [[500_000, 4_699_800], [500_100, 4_699_800], [500_100, 4.7e6], [500_000, 4.7e6]]
    feature = {
        "type": "Feature",
        "properties": {"name": "west"},
        "geometry": {"type": "Polygon", "coordinates": [[*ring, ring[0]]]},
    }
    crs = {"type": "name", "properties": {"name": "EPSG:32631"}}
    (tmp_path / "zones.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "crs": crs, "features": [feature]})
    )
    return str(tmp_path / "zones.geojson")


def run(user, algorithm, *, cancel=False, **parameters):
    """On another thread, as the toolbox does. Returns the results and the log."""
    if isinstance(algorithm, str):
        algorithm = QgsApplication.processingRegistry().algorithmById(f"orient_detect:{algorithm}")
        assert algorithm.shortHelpString()
    context, feedback, ends = QgsProcessingContext(), QgsProcessingFeedback(), []
    context.setProject(QgsProject.instance())
    task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback)
    task.executed.connect(lambda _is_done, results: ends.append(results))
    if not task.algorithmCanceled() and not task.isCanceled():
        QgsApplication.taskManager().addTask(task)
        user.wait_until(lambda: ends or (cancel and feedback.progress() and feedback.cancel()))
    return (ends or [{}])[0], feedback.textLog()


def test_detect_and_count_agree_with_the_dock(user, scene_path, zones, tmp_path):
    raster = user.open(scene_path)
    counts, output = user.detect(), str(tmp_path / "boxes.gpkg")
    results, said = run(user, "detect", INPUT=raster, OUTPUT=output)
    assert results["COUNT"] == QgsVectorLayer(output).featureCount() == counts.total()
    assert f"ship: {counts['ship']}" in said
    west = run(
        user, "detect", INPUT=raster, AREA=zones, CLASSES="Ship", OUTPUT=str(tmp_path / "w.shp")
    )[0]
    for boxes in (output, user.results.layer):
        run(user, "count", INPUT=boxes, ZONES=zones, OUTPUT=str(tmp_path / "counts.gpkg"))
        (zone,) = QgsVectorLayer(str(tmp_path / "counts.gpkg")).getFeatures()
        assert (zone["name"], zone["n_ship"], zone["searched_pct"]) == ("west", west["COUNT"], 76)


def test_a_web_layer_needs_an_extent(user, server, tmp_path):
    open_web(user, server, "xyz")
    job = {"INPUT": user.dock.detect.rasters.currentLayer(), "OUTPUT": str(tmp_path / "a.gpkg")}
    assert "the limit is" in run(user, "detect", **job)[1]
    assert run(user, "detect", EXTENT=user.window.canvas.extent(), **job)[0]["COUNT"] > 80


def test_a_mistake_is_named_and_cancelling_leaves_no_file(user, large_path, tmp_path):
    job = {"INPUT": str(large_path), "OUTPUT": str(tmp_path / "a.gpkg")}
    assert "There is no model nope" in run(user, "detect", MODEL="nope", **job)[1]
    run(user, "detect", cancel=True, **job)
    assert not (tmp_path / "a.gpkg").exists()


@pytest.mark.usefixtures("can_train")
def test_a_model_chains_detect_train_and_evaluate(user, scene_path, tmp_path):
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("loop")
    on_labels = {
        "INPUT": str(scene_path),
        "LABELS": source.fromChildOutput("detect", "OUTPUT"),
        "ALL": True,
    }
    steps = {
        "detect": {"INPUT": str(scene_path), "OUTPUT": str(tmp_path / "a.gpkg")},
        "train": {**on_labels, "MINUTES": 0.02, "OUTPUT": str(tmp_path / "a.onnx")},
        "evaluate": {
            **on_labels,
            "MODEL": source.fromChildOutput("train", "OUTPUT"),
            "OUTPUT": str(tmp_path / "a.html"),
        },
    }
    for name, values in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"orient_detect:{name}")
        child.setChildId(name)
        for key, value in values.items():
            child.addParameterSources(
                key, [value if isinstance(value, source) else source.fromStaticValue(value)]
            )
        model.addChildAlgorithm(child)
    results, said = run(user, model)
    assert "CHILD_RESULTS" in results, said
    assert results["CHILD_RESULTS"]["evaluate"]["AP50"] > 50
    assert "Confusion matrix" in (tmp_path / "a.html").read_text()


def test_qgis_process_runs_it_with_no_window(scene_path, tmp_path):
    assemble_plugin(tmp_path / "profiles" / "default" / "python" / "plugins")
    options = {
        "env": {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(tmp_path)},
        "check": True,
        "capture_output": True,
    }
    subprocess.run(["qgis_process", "plugins", "enable", PLUGIN_NAME], **options)
    job = [
        "orient_detect:detect",
        "--json",
        "--",
        f"INPUT={scene_path}",
        f"OUTPUT={tmp_path}/a.gpkg",
    ]
    answer = subprocess.run(["qgis_process", "run", *job], **options).stdout
    assert json.loads(answer)["results"]["COUNT"] > 100

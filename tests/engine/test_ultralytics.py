"""Models that Ultralytics exported, against its own predictions. Their weights are random."""

import numpy as np
import pytest
import shapely
import torch

import orient_detect
from orient_detect.model_file import open_model
from orient_detect.runners import open_runner
from support.shapes import best_matches, write_raster

SIDE = 320
KINDS = {
    "plain": ("yolo11n-obb", {}),
    "nms": ("yolo11n-obb", {"nms": True}),
    "end-to-end": ("yolo26n-obb", {"nms": False}),
}

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(scope="module")
def ultralytics(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("YOLO_CONFIG_DIR", str(tmp_path_factory.mktemp("settings")))
        patch.setenv("YOLO_OFFLINE", "true")
        patch.setenv("YOLO_AUTOINSTALL", "false")
        import ultralytics.nn.tasks

        yield ultralytics


@pytest.fixture(scope="module")
def image(scene):
    return np.ascontiguousarray(scene.pixels[:, 20 : 20 + SIDE, 100 : 100 + SIDE])


@pytest.fixture(scope="module", params=KINDS)
def exported(request, ultralytics, image, tmp_path_factory):
    """Of two classes, so that a plain output has a 7 in its shape too."""
    configuration, options = KINDS[request.param]
    torch.manual_seed(0)
    network = ultralytics.nn.tasks.OBBModel(f"{configuration}.yaml", nc=2, verbose=False)
    network.names = {0: "boat", 1: "voiture é"}
    for name, layer in network.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
        if "cv3" in name and isinstance(layer, torch.nn.Conv2d) and layer.bias is not None:
            layer.bias.data[:] = -1
        if "cv2" in name and isinstance(layer, torch.nn.Conv2d) and layer.bias is not None:
            sides = layer.bias.data.view(4, -1)
            sides -= torch.arange(sides.shape[1])  # small boxes, so that few are duplicates
    network.train()(torch.from_numpy(image)[None] / 255)  # so that the scores vary over the image
    path = tmp_path_factory.mktemp("yolo") / "theirs.pt"
    torch.save({"model": network.eval(), "train_args": {"task": "obb"}}, path)
    return ultralytics.YOLO(path).export(format="onnx", imgsz=SIDE, simplify=False, **options)


def test_our_boxes_are_those_that_ultralytics_predicts(ultralytics, exported, image, tmp_path):
    predictor, bgr = ultralytics.YOLO(exported, task="obb"), image[::-1].transpose(1, 2, 0).copy()
    conf = float(predictor(bgr, imgsz=SIDE, conf=0.25, iou=1)[0].obb.conf[25:27].mean())
    theirs = predictor(bgr, imgsz=SIDE, conf=conf, iou=1)[0].obb
    path = write_raster(tmp_path / "a.tif", image, crs=None, transform=None)
    ours = orient_detect.detect(path, model=exported, conf=conf)
    outlines = shapely.polygons(theirs.xyxyxyxy.numpy())
    assert best_matches(outlines, ours.geometry)[0].min() > 0.1, "only duplicates may be missing"
    small = ours[ours.geometry.length < 400]  # the large ones may be the coarse pass's
    overlaps, rows = best_matches(small.geometry, outlines)
    assert len(small) >= 5
    assert overlaps.min() > 0.99
    assert small.score.tolist() == pytest.approx(theirs.conf[rows].tolist(), abs=1e-3)
    assert small["class"].tolist() == [predictor.names[int(label)] for label in theirs.cls[rows]]


def test_a_larger_raster_is_tiled_and_a_crowd_is_not_cut_at_300(exported, image, scene_path):
    found = orient_detect.detect(scene_path, model=exported, conf=0.4)
    assert found.centroid.x.max() > 500_150
    assert found.length_m.notna().all()
    if not open_model(exported).metadata["args"].count("'nms': True"):
        assert len(open_runner(open_model(exported)).run([image], 0.2)[0]) > 300


def test_a_thorough_search_fits_the_fixed_input(exported, image, tmp_path):
    path = write_raster(tmp_path / "a.tif", image, crs=None, transform=None)
    assert len(orient_detect.detect(path, model=exported, conf=0.1, thorough=True))


def test_it_cannot_be_trained_on(refusal, exported, tmp_path):
    assert "can only detect" in refusal(
        "train", "--data", tmp_path, "--from", exported, "-o", tmp_path / "m.onnx"
    )

"""``orient-detect train``, from the starter models so that nothing is downloaded."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from click.testing import CliRunner

import orient_detect
from devtools import average_models
from orient_detect.model_file import open_model
from orient_detect.networks.weights import load_detector
from orient_detect.overlap import iou
from orient_detect.runners import open_runner
from orient_detect_training import keeper, validation
from orient_detect_training.datasets import read_dataset
from orient_detect_training.job import TrainingJob
from orient_detect_training.mining import with_hard_background
from orient_detect_training.sources import DatasetFolder
from orient_detect_training.team import Team
from support.datasets import dota_lines, drawn_dota, write_image, write_text

QUICK = ["--crop", "128", "--batch", "4"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return drawn_dota(tmp_path_factory.mktemp("drawn"), rename={"small-vehicle": "Voiture-é"})


def test_a_trained_model_knows_a_new_class_and_keeps_its_parent_s_terms(
    cli, data, scene_path, tmp_path
):
    model = tmp_path / "port.onnx"
    cli(
        "train",
        "--data",
        data,
        "--from",
        "vodet",
        "-o",
        model,
        "--epochs",
        10,
        "--terms",
        "Ours.",
        *QUICK,
    )
    card = json.loads(cli("info", model))
    assert (card["parent"], card["classes"], card["gsd_m"]) == (
        "vodet",
        [*open_model("vodet").card.classes, "voiture-é"],
        0.25,
    )
    assert card["terms"] == f"{open_model('vodet').card.terms} Ours."
    assert card["scores"]["scored_on"] == "training images"
    assert str(tmp_path.parent).encode() not in model.read_bytes()
    counts = orient_detect.detect(scene_path, model=model)["class"].value_counts()
    assert min(counts["ship"], counts["voiture-é"]) > 45
    assert list(tmp_path.iterdir()) == [model]


def test_a_killed_run_resumes_where_it_was(cli, data, tmp_path):
    model, checkpoint = tmp_path / "m.onnx", tmp_path / "m.onnx.checkpoint"
    command = ["train", "--data", str(data), "--from", "vodet", "-o", str(model), *QUICK]
    process = subprocess.Popen([sys.executable, "-m", "orient_detect", *command, "--minutes", "5"])
    while not checkpoint.exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGKILL)
    process.wait()
    steps = torch.load(checkpoint)["spent"]["steps"]
    cli(*command, "--minutes", 0.1)  # already spent, so one more step ends it
    assert open_model(model).card.training["steps"] == steps + 1 > 2
    assert not checkpoint.exists()


def test_the_best_model_is_kept_when_later_ones_are_worse(data, tmp_path, monkeypatch):
    merits = iter([5, 9, 7, 3, 1])
    monkeypatch.setattr(keeper, "_exports_by", lambda seconds: seconds)  # after every step
    monkeypatch.setattr(keeper, "merit", lambda _scores: next(merits))
    job = TrainingJob(
        DatasetFolder(data, val=data),
        tmp_path / "m.onnx",
        parent="vodet",
        epochs=0.3,
        crop=128,
        batch=4,
    )
    assert len(list(job.run())) == 4
    assert open_model(job.output).card.training["steps"] == 2


def said_by_two_processes(*command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    meeting = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    return subprocess.check_output(
        [*torchrun, *meeting, *command],
        env={**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"},
        text=True,
    )


def test_shared_out_work_comes_back_to_each_process_in_order(tmp_path):
    script = """
from orient_detect_training.team import joined_team
with joined_team("cpu") as team:
    results = team.shared_out(lambda own: [f"{each}{team.rank}" for each in own], "abcde")
    print("-".join(results))
"""
    write_text(tmp_path / "share.py", script)
    assert said_by_two_processes(tmp_path / "share.py").count("a0-b1-c0-d1-e0") == 2


@pytest.mark.parametrize("recipe", ["--recipe=fine-tune", "--recipe=polish"])
def test_two_processes_train_one_model_under_torchrun(data, tmp_path, recipe):
    options = ["--data", data, "--from", "vodet", "-o", tmp_path / "m.onnx", "--epochs=5", *QUICK]
    said = said_by_two_processes("-m", "orient_detect", "train", "--device=cpu", *options, recipe)
    card = open_model(tmp_path / "m.onnx").card
    assert said.count("Wrote") == 1
    assert (card.training["processes"], card.training["steps"]) == (2, 30)
    assert card.scores["classes"]["ship"]["ap50"] > 80


def test_a_long_recipe_ends_by_setting_thresholds_on_all_scenes(data, tmp_path):
    path, labels = tmp_path / "m.onnx", DatasetFolder(data, val=data)
    job = TrainingJob(labels, path, "vodet", epochs=2, recipe="polish", crop=128, batch=4)
    [trained] = [open_model(path) for progress in job.run() if progress.share == 1]
    final = open_model(path)
    assert final.card.thresholds != trained.card.thresholds
    assert final.card.scores["classes"]["ship"]["ap50"] > 80
    assert (final.weights(), final.ranges()) == (trained.weights(), trained.ranges())


def test_a_model_is_averaged_with_its_own_parent_only(cli, tmp_path):
    data, child, mean = drawn_dota(tmp_path / "data"), tmp_path / "a.onnx", tmp_path / "b.onnx"
    cli("train", "--data", data, "--from", "vodet", "-o", child, "--epochs", 1, *QUICK)
    refused, done = (
        CliRunner().invoke(average_models.main, map(str, [old, child, "--data", data, "-o", mean]))
        for old in ("mgar", "vodet")
    )
    assert "was not trained from mgar" in refused.stderr
    assert done.exit_code == 0
    first, second, between = (
        torch.nn.utils.parameters_to_vector(
            weight.contiguous() for weight in load_detector(open_model(path)).parameters()
        )
        for path in ("vodet", child, mean)
    )
    half_way = (second - first).norm().item() / 2
    distances = [(between - end).norm().item() for end in (first, second)]
    assert distances == pytest.approx([half_way] * 2, rel=0.1)


def test_averaging_never_overwrites_a_model(data, tmp_path):
    (path := tmp_path / "m.onnx").write_text("mine")
    result = CliRunner().invoke(
        average_models.main, map(str, ["a", "b", "--data", data, "-o", path])
    )
    assert "exists" in str(result.exception)
    assert path.read_text() == "mine"


def test_thresholds_are_set_on_a_sample_of_a_large_dataset(data, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(validation, "_MOST_PIXELS", 1000)
    path, labels = tmp_path / "m.onnx", DatasetFolder(data, val=data)
    list(TrainingJob(labels, path, "vodet", epochs=1, recipe="polish", crop=128, batch=4).run())
    assert "Searching 1 images to set the thresholds" in caplog.text
    assert "Searching 1 images for hard background" not in caplog.text


def test_the_paper_s_recipe_runs_and_mgar_can_take_vodet_s_backbone(cli, data, tmp_path):
    choices = ["--from", "vodet", "--arch", "mgar-light", "--recipe", "paper", "--val", data]
    cli("train", "--data", data, "-o", tmp_path / "m.onnx", "--epochs", 0.5, *choices, *QUICK)
    model = open_model(tmp_path / "m.onnx")
    assert (model.card.angle_coding, model.card.scores["scored_on"]) == (
        "mgar:5",
        "withheld images",
    )
    ours, parent = (load_detector(m).backbone.stem[0].weight for m in (model, open_model("vodet")))
    assert torch.allclose(ours, parent, atol=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--arch", "yolo"], "no architecture 'yolo'"),
        (["--arch", "vodet-paper"], "backbones differ"),
        (["--angle-coding", "csl"], "MGAR's head"),
        (["--crop", "100"], "multiple of 32"),
        (["-o", "model.pt"], ".onnx"),
        (["--data", "."], "not laid out"),
    ],
)
def test_a_wrong_option_is_named(refusal, data, tmp_path, options, cause):
    assert cause in refusal(
        "train", "--data", data, "--from", "vodet", "-o", tmp_path / "m.onnx", *options
    )


def test_training_never_overwrites_a_model(refusal, data, tmp_path):
    (tmp_path / "m.onnx").write_text("mine")
    assert "exists" in refusal("train", "--data", data, "-o", tmp_path / "m.onnx")


def test_too_few_labels_are_refused_with_the_reason(refusal, tmp_path):
    drawn_dota(tmp_path, seeds=[1])
    on, off = "10 10 50 10 50 20 10 20 ship\n", "9010 10 9050 10 9050 20 9010 20 ship\n"
    write_text(tmp_path / "labelTxt" / "scene1.txt", 3 * on + 20 * off)
    message = refusal("train", "--data", tmp_path, "-o", tmp_path / "m.onnx")
    assert (
        "3 usable labels, as 20 are difficult, empty or off their images; training needs 10"
        in message
    )


@pytest.mark.parametrize(("repeats", "header"), [(2, []), (1, ["gsd:0.5"])])
def test_a_long_run_aims_at_large_boxes_that_lie_on_no_label(scene, tmp_path, repeats, header):
    """The boats are too short to count, unless they are enlarged."""
    model, ships = open_model("vodet"), scene.boxes["ship"] * (*[repeats] * 4, 1)
    write_image(tmp_path / "images" / "a.png", scene.pixels.repeat(repeats, 1).repeat(repeats, 2))
    lines = [*header, *dota_lines({"ship": ships[4:]})]
    write_text(tmp_path / "labelTxt" / "a.txt", "\n".join(lines))
    dataset, team = read_dataset(tmp_path, for_training=True), Team(torch.device("cpu"))
    (image,) = with_hard_background(dataset, open_runner(model, "cpu"), model.card, team).images
    is_aimed_at = (iou(ships[:, None], image.rejected[None]) > 0.5).any(axis=1)
    assert np.flatnonzero(is_aimed_at).tolist() == [0, 1, 2, 3]

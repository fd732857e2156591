"""Large, many, remote and interrupted."""

import subprocess
import sys
import time

import geopandas
import numpy as np
import pytest
import rasterio.shutil
import shapely
from affine import Affine
from distributed import Client, LocalCluster

import orient_detect
from devtools.drawn_scene import CRS, TRANSFORM
from orient_detect import journal, run, run_planner
from orient_detect.raster.file_picture import FilePicture
from orient_detect.runners import open_runner
from support.serving import imagery_server
from support.shapes import share_found, write_raster
from support.vrt import copies_at, repeated


def same_boxes(first, second):
    return len(first) > 0 and first.to_wkb().equals(second.to_wkb())


def cut_into_sheets(pixels, folder, prefix="", margin=0, **profile):
    """Through the boats and the cars."""
    folder.mkdir(exist_ok=True)
    for left, right in ((0, 390), (390, 800)):
        for top, bottom in ((0, 115), (115, 608)):
            part = pixels[:, top : bottom + margin, left : right + margin]
            transform = TRANSFORM @ Affine.translation(left, top)
            write_raster(
                folder / f"{left}-{top}{prefix} & é.tif", part, transform=transform, **profile
            )


@pytest.mark.parametrize("margin", [0, 10])
@pytest.mark.parametrize("nodata", [None, 0])
def test_adjoining_sheets_are_one_mosaic(scene, found, tmp_path, margin, nodata):
    cut_into_sheets(scene.pixels, tmp_path, margin=margin, nodata=nodata)
    again = orient_detect.detect(tmp_path)
    assert same_boxes(again.drop(columns="source"), found.drop(columns="source"))
    assert set(again[again.centroid.x < 500_090].source) == {"0-0 & é.tif", "0-115 & é.tif"}


def test_sheets_share_one_stretch_and_a_missing_one_is_no_data(scene, found, tmp_path):
    cut_into_sheets(scene.pixels.astype(np.uint16) * 8, tmp_path)
    (tmp_path / "0-0 & é.tif").unlink()
    boats = found[found["class"] == "ship"].geometry
    assert share_found(boats, orient_detect.detect(tmp_path).geometry) >= 0.95


def test_two_dates_stay_apart(scene, found, tmp_path):
    for year in ("2020", "2024"):
        cut_into_sheets(scene.pixels, tmp_path, year)
    both = orient_detect.detect(tmp_path)
    assert (
        both.source.str.contains("2020").sum()
        == both.source.str.contains("2024").sum()
        == len(found)
    )


def test_the_work_on_an_almost_empty_mosaic_follows_its_data(
    scene_path, found, tmp_path, monkeypatch
):
    places = [(0, 0), (128 * 1200, 128 * 1500), (128 * 2400, 128 * 2400)]
    mosaic, read, pixels = copies_at(scene_path, tmp_path / "a.vrt", places), FilePicture.read, []
    monkeypatch.setattr(FilePicture, "read", lambda *a: pixels.append(a[1].area) or read(*a))
    boats = orient_detect.detect(mosaic, classes="ship")
    assert len(boats) == pytest.approx(3 * (found["class"] == "ship").sum(), abs=6)
    assert sum(pixels) < 100 * 800 * 608


def test_an_area_of_interest_may_be_in_another_crs_and_cross_itself(
    cli, scene_path, found, tmp_path
):
    bow_tie = shapely.Polygon(
        [(5e5, 4.7e6), (500_200, 4_699_850), (500_200, 4.7e6), (5e5, 4_699_850)]
    )
    geopandas.GeoSeries([bow_tie, None], crs=CRS).to_crs("EPSG:4326").to_file(tmp_path / "aoi.gpkg")
    cli(
        "detect",
        scene_path,
        "--aoi",
        tmp_path / "aoi.gpkg",
        "-o",
        tmp_path / "out.gpkg",
        "--tile",
        256,
    )
    inside = found.centroid.within(shapely.make_valid(bow_tie))
    assert 20 < inside.sum() < len(found) - 20
    assert len(geopandas.read_file(tmp_path / "out.gpkg")) == pytest.approx(inside.sum(), abs=1)


def test_a_killed_job_resumes_and_ends_with_the_same_boxes(cli, scene_path, tmp_path, monkeypatch):
    journals = tmp_path / "cache"  # on a busy machine, other tests' failed jobs leave journals
    monkeypatch.setenv("ORIENT_DETECT_CACHE", str(journals))
    large = repeated(scene_path, tmp_path / "large.vrt", 12)
    command = [sys.executable, "-m", "orient_detect", "detect", large, "-o", tmp_path / "a.gpkg"]
    with subprocess.Popen(command) as process:
        while not any(path.stat().st_size > 40_000 for path in journals.rglob("*.journal")):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.1)
        process.kill()
    assert not (tmp_path / "a.gpkg").exists()
    assert "Resumed" in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not any(journals.rglob("*.journal"))
    cli("detect", large, "-o", tmp_path / "b.gpkg")
    assert same_boxes(*(geopandas.read_file(tmp_path / name) for name in ("a.gpkg", "b.gpkg")))


def test_a_changed_raster_is_not_resumed(scene, tmp_path, monkeypatch):
    def stop_late(share):
        if share > 0.9:
            raise KeyboardInterrupt

    monkeypatch.setattr(journal, "_SECONDS_BETWEEN_WRITES", 0)
    with pytest.raises(KeyboardInterrupt):
        orient_detect.detect(
            write_raster(tmp_path / "a.tif", scene.pixels), tile=256, progress=stop_late
        )
    assert orient_detect.detect(
        write_raster(tmp_path / "a.tif", scene.pixels * 0 + 60), tile=256
    ).empty


def test_too_many_boxes_are_refused(refusal, scene_path, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "MOST_BOXES", 50)
    assert "at most 50 boxes" in refusal("detect", scene_path, "-o", tmp_path / "a.gpkg")


def test_a_cluster_gives_the_same_boxes_though_a_worker_is_killed(scene_path, tmp_path):
    large, killed = repeated(scene_path, tmp_path / "large.vrt", 3), []
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster, Client(cluster) as client:

        def kill_a_worker(share):
            if share > 0.3 and not killed:
                killed.append(next(iter(cluster.workers.values())).pid)
                subprocess.run(["kill", "-9", str(killed[0])], check=True)

        address = client.scheduler.address
        there = orient_detect.detect(large, tile=384, scheduler=address, progress=kill_a_worker)
    assert killed
    assert same_boxes(there, orient_detect.detect(large, tile=384))


@pytest.fixture(scope="module")
def server(scene_path, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    rasterio.shutil.copy(scene_path, folder / "port.tif", driver="COG", blocksize=128)
    with imagery_server(sys.executable, folder) as running:
        yield running


@pytest.mark.parametrize(
    "address",
    [
        "http://{}/ok/files/port.tif?key=s3cret",
        "http://ann:s3cret@{}/slow/files/port.tif",
        "/vsicurl/http://{}/flaky/files/port.tif?key=s3cret",
    ],
)
def test_a_cog_is_read_by_url_and_its_key_is_not_stored(cli, server, found, tmp_path, address):
    said = cli("detect", address.format(server.host), "-o", tmp_path / "a.gpkg")
    # Only the coarse pass, which finds the pontoons, sees that a COG has overviews.
    read, expected = (
        boxes[boxes["class"] != "harbor"]
        for boxes in (geopandas.read_file(tmp_path / "a.gpkg"), found)
    )
    assert read.score.tolist() == expected.score.tolist()
    assert b"s3cret" not in (tmp_path / "a.gpkg").read_bytes() + said.encode()


@pytest.mark.parametrize("path", ["failing/files/port.tif", "ok/files/other.tif"])
def test_a_url_that_fails_is_named_without_its_key(server, tmp_path, path):
    url = f"http://{server.host}/{path}?key=s3cret"
    command = [sys.executable, "-m", "orient_detect", "detect", url, "-o", tmp_path / "a.gpkg"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert path.rpartition("/")[2] in result.stderr
    assert "s3cret" not in result.stderr + result.stdout
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(("worth_a_gpu", "expected"), [(400e6, ["cpu"]), (1e5, ["cpu", "cuda"])])
def test_only_a_large_job_waits_for_a_gpu(monkeypatch, scene_path, found, worth_a_gpu, expected):
    devices = []

    def open_on_cpu(model, device):
        devices.append(device)
        return open_runner(model, "cpu")

    monkeypatch.setattr(run_planner, "open_runner", open_on_cpu)
    monkeypatch.setattr(run_planner, "chosen_device", lambda _: "cuda")
    monkeypatch.setattr(run_planner, "_PIXELS_WORTH_A_GPU", worth_a_gpu)
    assert len(orient_detect.detect(scene_path)) == len(found)
    assert devices == expected

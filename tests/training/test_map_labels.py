"""``train`` and ``evaluate`` with ``--raster`` and ``--labels``."""

import json

import geopandas
import numpy as np
import pytest
import shapely
from affine import Affine
from hypothesis import given
from hypothesis import strategies as st

import orient_detect
from devtools.drawn_scene import CRS
from orient_detect.class_names import class_name, class_set
from orient_detect.model_file import open_model
from orient_detect.raster.file_picture import FilePicture
from orient_detect.raster.inputs import RasterFile
from orient_detect_training.feed.crops import Crop
from orient_detect_training.mapped.layers import LabelLayer
from orient_detect_training.mapped.lesson import Lesson, MapLabels
from orient_detect_training.mapped.pixel_size import pixel_size_for
from orient_detect_training.scoring.comparison import comparison
from support.shapes import on_map, polygons, share_found, write_raster

PARENT = open_model("vodet").card
WEST = shapely.box(500_000, 4_699_848, 500_100, 4_700_000)


@pytest.fixture(scope="module")
def truth(scene):
    names = [name for name, boxes in scene.boxes.items() for _ in boxes]
    shapes = on_map(polygons(np.concatenate(list(scene.boxes.values()))))
    return geopandas.GeoDataFrame({"class": names}, geometry=shapes, crs=CRS)


@pytest.fixture
def save(tmp_path):
    def write(table, name="labels.gpkg"):
        table.to_file(tmp_path / name)
        return tmp_path / name

    return write


def lesson_of(rasters, labels, areas=None, parent=PARENT):
    pictures = [FilePicture(RasterFile(str(path))) for path in rasters]
    return Lesson(MapLabels(lambda _gsd: pictures, [LabelLayer(labels, areas)]), parent)


def taught_boxes(lesson, folder):
    folder.mkdir()
    return lesson.cut(folder).taught.teachable_boxes()[0]


def test_labels_in_any_form_give_the_same_boxes(truth, scene_path, save, tmp_path):
    boats = truth[truth["class"] == "ship"][:20].reset_index(drop=True)
    clean = taught_boxes(lesson_of([scene_path], save(boats)), tmp_path / "clean")
    messy = boats.to_crs("EPSG:4326").rename(columns={"class": "CLASS"})
    shapes, ring = messy.geometry.to_numpy().copy(), shapely.get_coordinates(messy.geometry[2])
    shapes[0] = shapely.force_3d(shapes[0], 12)
    shapes[1] = shapely.segmentize(shapes[1], 1e-5).reverse()
    shapes[2] = shapely.Polygon(ring[[0, 2, 1, 3]])  # crosses itself
    shapes[3], shapes[4] = shapely.MultiPolygon(shapes[3:5]), None
    messy = messy.set_geometry(shapes, crs=4326)
    messy["CLASS"] = ["Ship", "ship ", "SHIP", " ship"] * 5
    lesson = lesson_of([scene_path], save(messy, "messy.shp"))
    assert lesson.summary()["skipped"] == ["1 in messy.shp: empty or not a polygon (id 4)"]
    assert (
        share_found(polygons(clean), polygons(taught_boxes(lesson, tmp_path / "messy")), 0.98) == 1
    )


def test_a_curved_label_is_fitted(scene_path, tmp_path):
    circles = (
        f'1,"CURVEPOLYGON(CIRCULARSTRING({x} 4699900,{x + 8} 4699900,{x} 4699900))"'
        for x in range(500_010, 500_190, 15)
    )
    (tmp_path / "round.csv").write_text("\n".join(["class,WKT", *circles]))
    lesson = lesson_of([scene_path], tmp_path / "round.csv", "all")
    assert lesson.summary()["classes"]["1"]["labels"] == 12
    assert taught_boxes(lesson, tmp_path / "chips")[:, 2:4] == pytest.approx(32, abs=0.5)


def test_what_is_skipped_is_named(truth, scene_path, save):
    labels = truth.copy()
    labels.loc[0, "class"], labels.loc[1, "class"] = None, "buoy"
    labels.loc[2, "geometry"] = shapely.box(0, 0, 5, 5)
    assert lesson_of([scene_path], save(labels)).summary()["skipped"] == [
        "1 in labels.gpkg: no class (id 1)",
        "1 in labels.gpkg: off the imagery (id 3)",
        "1 in labels.gpkg: a new class needs 5 labels, and buoy has 1 (id 2)",
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t: t[:3], "3 usable labels and training needs 10"),
        (lambda t: t[:0], "0 usable labels"),
        (lambda t: t.set_geometry(t.translate(5000)), "off the imagery"),
        (lambda t: t.assign(**{"class": "buoy"}), "does not know buoy"),
        (lambda t: t.rename(columns={"class": "kind"}), "no field named class"),
        (lambda t: t.set_geometry(t.centroid), "not a polygon"),
        (lambda t: t.assign(status="detected", score=0.9), "not reviewed"),
    ],
)
def test_labels_that_cannot_teach_are_refused(
    refusal, truth, scene_path, save, tmp_path, change, cause
):
    labels = ["--raster", scene_path, "--labels", save(change(truth))]
    assert cause in refusal("train", *labels, "--from", "vodet", "-o", tmp_path / "m.onnx")


def test_held_out_ground_is_whole_blocks_that_training_never_sees(
    truth, scene_path, save, tmp_path
):
    lesson = lesson_of([scene_path], save(truth), "all")
    split, counts = lesson.cut(tmp_path), lesson.summary()["classes"].values()
    held_out = sum(row["held_out"] for row in counts)
    assert split.is_withheld
    assert (
        len(split.scored.teachable_boxes()[1]) == held_out == pytest.approx(len(truth) / 4, rel=0.3)
    )
    first = Crop.of(split.taught.images[0])  # its corner is the scene's
    blocks = [b for b in lesson._held_out[0] if not b.within(first.extent).is_empty]
    assert blocks
    for block in blocks:
        part = first.part(block.within(first.extent))
        assert (part.pixels.any(), part.zones.any()) == (False, False)
        assert part.ignored[part.extent.holds(part.boxes)].all()


def test_two_dates_keep_their_own_labels_and_areas(truth, scene, scene_path, save, tmp_path):
    later = write_raster(tmp_path / "later.tif", scene.pixels)
    labels = save(truth.assign(source="marina.tif"))
    area = geopandas.GeoDataFrame(
        {"classes": ["Ship"], "source": ["other.tif"]}, geometry=[WEST], crs=CRS
    )
    summary = lesson_of([scene_path, later], labels, str(save(area, "areas.gpkg"))).summary()
    assert sum(row["labels"] for row in summary["classes"].values()) == len(truth)
    assert (summary["areas"], "reviewed on other.tif" in summary["skipped"][0]) == (0, True)


@pytest.mark.filterwarnings("ignore:.*(crs|georef|geotransform)")
@pytest.mark.parametrize("down", [1, -1], ids=["command line", "QGIS"])
def test_an_image_without_georeferencing_takes_labels_in_pixels(scene, save, tmp_path, down):
    image = write_raster(tmp_path / "plain.tif", scene.pixels, crs=None, transform=None)
    shapes = on_map(polygons(scene.boxes["ship"]), Affine.scale(1, down))
    labels = save(geopandas.GeoDataFrame({"class": "ship"}, range(len(shapes)), geometry=shapes))
    summary = lesson_of([image], labels).summary()
    assert (summary["classes"]["ship"]["labels"], summary["gsd"]) == (len(shapes), None)


@pytest.mark.parametrize("parent", ["vodet", "mgar"])
def test_unlabelled_boats_are_not_taught_as_background(
    cli, truth, scene_path, save, tmp_path, parent
):
    before = orient_detect.detect(scene_path, model=parent)
    third, model = save(truth[truth["class"] == "ship"][::3]), tmp_path / "m.onnx"
    said = cli(
        "train",
        "--raster",
        scene_path,
        "--labels",
        third,
        "--from",
        parent,
        "-o",
        model,
        "--epochs",
        6,
        "--crop",
        192,
        "--batch",
        3,
    )
    after = orient_detect.detect(scene_path, model=model)
    assert "Too few labels to tell" in said
    assert share_found(before.geometry, after.geometry) >= 0.9
    assert len(after) <= 1.15 * len(truth)


def test_rejected_boxes_teach(cli, found, scene_path, save, tmp_path):
    cars = found[found["class"] == "small-vehicle"].assign(status="rejected")
    labels, model = ["--raster", scene_path, "--labels", save(cars)], tmp_path / "m.onnx"
    cli("train", *labels, "--from", "vodet", "-o", model, "--epochs=10", "--crop=192", "--batch=3")
    counts = orient_detect.detect(scene_path, model=model)["class"].value_counts()
    assert counts.get("small-vehicle", 0) < len(cars) / 10
    assert counts["ship"] >= 0.9 * (found["class"] == "ship").sum()


def test_a_model_is_scored_only_on_reviewed_ground(cli, refusal, truth, scene_path, save):
    west = truth[truth.centroid.within(WEST)]
    labels = ["evaluate", "--raster", scene_path, "--labels", save(west), "--json"]
    area = save(geopandas.GeoDataFrame(geometry=[WEST], crs=CRS).to_crs(4326), "area.geojson")
    fair, unfair = (
        json.loads(cli(*labels, "--areas", a))["classes"]["ship"] for a in (area, "all")
    )
    assert fair["labels"] == unfair["labels"] == (west["class"] == "ship").sum()
    assert fair["precision"] > 90 > 60 > unfair["precision"]
    assert "only on reviewed ground" in refusal(*labels)


@pytest.mark.parametrize(
    ("sides", "imagery", "wanted"),
    [
        ({"ship": (2, 1)}, 0.05, 0.25),
        ({"kayak": (5, 1.2)}, 0.05, 0.25),
        ({"pontoon": (60, 2)}, 0.2, 0.25),
        ({"field": (150, 100), "ship": (9, 3)}, 0.2, 0.25),
        ({"field": (150, 100)}, 0.2, 1),
        ({"bicycle": (1.4, 0.5), "ship": (9, 3)}, 0.03, 0.05),
        ({"bicycle": (1.4, 0.5)}, 0.3, 0.15),
        ({"ship": (100, 20)}, 3, 2.5),
    ],
)
def test_the_pixel_size_follows_the_objects_and_the_imagery(sides, imagery, wanted):
    assert pixel_size_for({name: [each] for name, each in sides.items()}, imagery, PARENT) == wanted


@pytest.mark.parametrize(
    ("labels", "missed_before", "missed_after", "verdict"),
    [(19, 19, 0, "unknown"), (90, 40, 10, "better"), (90, 10, 40, "worse"), (90, 12, 9, "same")],
)
def test_a_change_must_be_clear_to_count(labels, missed_before, missed_after, verdict):
    before, after = (
        {"a": {"found": labels - n, "missed": n, "false": 0}} for n in (missed_before, missed_after)
    )
    assert comparison(before, after)["verdict"] == verdict


@given(st.lists(st.text('aBé ,"1', min_size=1).filter(str.strip), min_size=1))
def test_an_area_s_classes_survive_being_written(names):
    text = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    assert class_set(text) == set(map(class_name, names))

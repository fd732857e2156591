import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orient_detect.boxes import corners
from orient_detect.errors import LabelError
from orient_detect_training.datasets import read_dataset
from support.datasets import dota_lines, write_image, write_text
from support.shapes import boxes, exact_iou, polygons

BLANK = np.zeros((3, 100, 200), np.uint8)
SHIPS = np.array([[50, 40, 60, 12, 0.5], [190, 20, 40, 10, 2.5]])  # the second pokes out
LINES = dota_lines({"ship": SHIPS})


def dota(folder, text):
    write_image(folder / "images" / "a.png", BLANK)
    write_text(folder / "labelTxt" / "a.txt", text)
    return folder


def yolo(folder, text=None, config="path: /elsewhere\ntrain: ../train/images\nnames: [Ship]"):
    rows = (corners(SHIPS) / (200, 100)).reshape(-1, 8)
    write_image(folder / "train" / "images" / "a.jpg", BLANK)
    write_text(folder / "data.yaml", config)
    lines = "\n".join("0 " + " ".join(map(str, row)) for row in rows)
    write_text(folder / "train" / "labels" / "a.txt", text or lines)
    return folder


def hrsc(folder, first_angle="0.5", head=""):
    ships = "".join(
        f"<HRSC_Object><difficult>0</difficult><mbox_cx>{x}</mbox_cx><mbox_cy>{y}</mbox_cy>\n"
        f"<mbox_w>{w}</mbox_w><mbox_h>{h}</mbox_h><mbox_ang>{angle}</mbox_ang></HRSC_Object>\n"
        for (x, y, w, h, _), angle in zip(SHIPS, (first_angle, 2.5 - np.pi), strict=True)
    )
    for name in ("a", "only-for-testing"):
        write_image(folder / "FullDataSet" / "AllImages" / f"{name}.bmp", BLANK)
    text = f"{head}<HRSC_Image><HRSC_Objects>\n{ships}</HRSC_Objects></HRSC_Image>"
    write_text(folder / "FullDataSet" / "Annotations" / "a.xml", text)
    write_text(folder / "ImageSets" / "trainval.txt", "a\r\n")
    return folder


def dior(folder, name="ship", head=""):
    objects = ""
    for outline in corners(SHIPS):
        places = zip(("left_top", "right_top", "right_bottom", "left_bottom"), outline, strict=True)
        tags = "".join(f"<x_{c}>{x}</x_{c}><y_{c}>{y}</y_{c}>" for c, (x, y) in places)
        objects += f"<object><name>{name}</name><robndbox>{tags}</robndbox></object>\n"
    write_image(folder / "JPEGImages-trainval" / "a.jpg", BLANK)
    path = folder / "Annotations" / "Oriented Bounding Boxes" / "a.xml"
    write_text(path, f"{head}<annotation>\n{objects}</annotation>")
    return folder


LAYOUTS = {
    "DOTA": lambda f: dota(f, "\n".join(LINES)),
    "DOTA from Windows": lambda f: dota(
        f, "\ufeffimagesource:GoogleEarth\r\ngsd:null\r\n" + "\r\n\r\n".join(LINES) + "\r\n"
    ),
    "DOTA with no difficult column": lambda f: dota(f, "\n".join(line[:-2] for line in LINES)),
    "DOTA with mixed case": lambda f: dota(
        f, f"{LINES[0].upper()}\n{LINES[1].replace(' ', chr(9))}"
    ),
    "DOTA's root": lambda f: dota(f / "train", "\n".join(LINES)).parent,
    "YOLO": yolo,
    "YOLO's file": lambda f: yolo(f) / "data.yaml",
    "YOLO's split": lambda f: yolo(f, config="names:\n  0: 'ship '") / "train",
    "HRSC2016": hrsc,
    "DIOR-R": dior,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_boxes(tmp_path, layout):
    dataset = read_dataset(LAYOUTS[layout](tmp_path), for_training=True)
    (image,) = dataset.images
    assert dataset.classes == ("ship",)
    assert image.size == (200, 100)
    assert image.teachable.all()
    assert image.boxes == pytest.approx(SHIPS, abs=0.15)


@given(boxes, st.permutations(range(4)))
def test_corners_may_come_in_any_order(tmp_path_factory, box, order):
    line = " ".join(map(str, corners(box)[0, order].ravel())) + " 7"
    dataset = read_dataset(dota(tmp_path_factory.mktemp("d"), line), for_training=True)
    assert dataset.classes == ("7",)
    assert exact_iou(polygons(box), polygons(dataset.images[0].boxes)) == pytest.approx(1, abs=1e-3)


@given(
    st.lists(
        st.sampled_from(["1", "-2.5", "9e2", "nan", "x", "gsd:", ",", "\n", "\t"]), max_size=14
    )
)
def test_any_text_is_read_or_refused_by_its_line(tmp_path_factory, words):
    try:
        dataset = read_dataset(
            dota(tmp_path_factory.mktemp("d"), " ".join(words)), for_training=True
        )
    except LabelError as error:
        assert "on line" in str(error)  # noqa: PT017
    else:
        assert np.isfinite(dataset.images[0].boxes).all()


@pytest.mark.parametrize(
    ("make", "place"),
    [
        (lambda f: dota(f, f"gsd:0.2\n{LINES[0]}\n1 2 3 4 5 6 7 8"), r"line 3 of .*a\.txt"),
        (lambda f: yolo(f, "0 .5 .5 .1 .1"), r"line 1 of .*a\.txt"),
        (lambda f: yolo(f, "\n0 10 10 50 10 50 20 10 20"), "line 2 .* shares of the image"),
        (lambda f: yolo(f, "4 0 0 1 0 1 1 0 1"), "add class 4"),
        (lambda f: hrsc(f, first_angle="steep"), r"line 3 of .*a\.xml.*mbox_ang"),
        (lambda f: hrsc(f, first_angle="<"), r"line 3 of .*a\.xml"),
        (lambda f: dior(f, name=""), r"line 2 of .*a\.xml.*<name>"),
    ],
)
def test_a_broken_label_names_its_file_and_line(tmp_path, make, place):
    with pytest.raises(LabelError, match=place):
        read_dataset(make(tmp_path), for_training=True)


@pytest.mark.parametrize("source", ['"ship"', 'SYSTEM "{}"'])
def test_xml_entities_are_not_expanded(tmp_path, source):
    (tmp_path / "name.txt").write_text("ship")
    head = f"<!DOCTYPE annotation [<!ENTITY e {source.format((tmp_path / 'name.txt').as_uri())}>]>"
    with pytest.raises(LabelError, match="no entities"):
        read_dataset(dior(tmp_path, "&e;", head), for_training=True)


@pytest.mark.parametrize("table", ["name,gsd_m\na,0.5\nb,", "\ufeffName; GSD_m\r\na; 0,5\r\n"])
def test_pixel_sizes_come_from_a_table(tmp_path, table):
    write_text(tmp_path / "sizes.csv", table)
    dataset = read_dataset(yolo(tmp_path), for_training=True, pixel_sizes=tmp_path / "sizes.csv")
    assert dataset.typical_gsd() == 0.5


@pytest.mark.parametrize(
    ("table", "cause"),
    [("", "first line"), ("name,gsd_m\na,50 cm", "line 2"), ("name,gsd_m\na.jpg,1", "such as a")],
)
def test_a_broken_table_of_pixel_sizes_is_refused(tmp_path, table, cause):
    write_text(tmp_path / "sizes.csv", table)
    with pytest.raises(LabelError, match=cause):
        read_dataset(yolo(tmp_path), for_training=True, pixel_sizes=tmp_path / "sizes.csv")


def test_an_image_may_have_no_objects(tmp_path):
    write_image(yolo(tmp_path) / "train" / "images" / "empty.png", BLANK)
    assert [len(i.boxes) for i in read_dataset(tmp_path, for_training=True).images] == [2, 0]


def test_tiles_of_one_scene_stay_on_one_side_of_the_split(tmp_path):
    for name in (f"P{scene}__{tile}" for scene in range(80) for tile in range(2)):
        write_image(tmp_path / "images" / f"{name}.png", BLANK[:, :8, :8])
        write_text(tmp_path / "labelTxt" / f"{name}.txt", "")
    taught, withheld = (
        {i.scene for i in d.images} for d in read_dataset(tmp_path, for_training=True).split()
    )
    assert 0 < len(withheld) < 15
    assert len(taught) + len(withheld) == 80


def test_whole_dota_scenes_are_read_as_published(real_data):
    dataset = read_dataset(real_data / "dota" / "scenes", for_training=True)
    assert all(image.gsd_m and len(image.boxes) > 50 for image in dataset.images)

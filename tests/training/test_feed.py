import tracemalloc
from itertools import islice

import cv2
import numpy as np
import pytest

from orient_detect.boxes import corners
from orient_detect.card import Card
from orient_detect.tiles import Rect
from orient_detect_training.datasets import read_dataset
from orient_detect_training.feed.crops import Crop
from orient_detect_training.feed.stream import CropStream
from orient_detect_training.recipe import RECIPES, Augmentation
from support.datasets import dota_lines, write_image, write_text

BARS = np.array(
    [[x, y, 50, 16, x + y] for x in range(60, 900, 90) for y in range(60, 700, 90)], float
)


def bars_dataset(folder, copies=1, boxes=BARS):
    image = np.zeros((720, 900), np.uint8)
    cv2.fillPoly(image, ((corners(boxes) - 0.5) * 16).astype(np.int32), 255, shift=4)
    for copy in range(copies):
        write_image(folder / "images" / f"{copy}.png", np.stack([image] * 3))
        write_text(folder / "labelTxt" / f"{copy}.txt", "\n".join(dota_lines({"bar": boxes})))
    return read_dataset(folder, for_training=True)


def batches(dataset, augmentation, count, seed=0):
    card = Card("test", "vodet-light", dataset.classes, round_classes=dataset.round_classes())
    recipe = RECIPES["default"].with_batches(128, 4)
    return list(islice(CropStream(dataset, card, recipe, augmentation, [seed]), count))


@pytest.mark.parametrize(
    "augmentation",
    [
        Augmentation(),
        Augmentation(flips=True, turns=True, rescale=True),
        Augmentation(flips=True, mosaic_and_mixup=True, size_jitter=2),
    ],
)
def test_boxes_stay_on_their_objects(tmp_path, augmentation):
    brightness = []
    for batch in batches(bars_dataset(tmp_path), augmentation, 10):
        for box, image in zip(
            batch.boxes[~batch.ignored], batch.images[~batch.ignored], strict=True
        ):
            x, y = corners(box[None].numpy() * (1, 1, 0.8, 0.5, 1))[0].astype(int).T
            inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < batch.pixels.shape[-1])
            brightness += batch.pixels[image, 0, y[inside], x[inside]].tolist()
    assert len(brightness) > 100
    # In a mosaic, a box may reach a little into the next quarter.
    assert np.mean(np.array(brightness) > 100) >= (0.9 if augmentation.mosaic_and_mixup else 1)


@pytest.mark.parametrize("linear", [[[-1, 0], [0, -1]], [[0, -1], [1, 0]]])
def test_zones_turn_with_their_pixels(tmp_path, linear):
    crop = Crop.of(bars_dataset(tmp_path).images[0])
    crop = crop._replace(zones=crop.pixels[..., 0].astype(np.int16))
    placed = crop.placed(np.column_stack([linear, 128 - np.dot(linear, (300.0, 300.0))]), 256)
    assert placed.zones.any()
    assert np.array_equal(placed.zones, placed.pixels[..., 0])


@pytest.mark.parametrize(
    ("length", "share_inside", "ignored"),
    [(50, 0.7, [False]), (50, 0.5, [True]), (50, 0.3, []), (200, 0.3, [True])],
)
def test_what_a_crop_teaches_of_an_object_at_its_edge(tmp_path, length, share_inside, ignored):
    box = [128 + length * (0.5 - share_inside), 64, length, 16, 0]
    crop = Crop.of(bars_dataset(tmp_path, boxes=np.array([box])).images[0])
    assert crop.part(Rect(0, 0, 128, 128)).ignored.tolist() == ignored


def test_a_coarser_sensor_blurs_in_place_and_excuses_what_it_cannot_show(tmp_path):
    boxes = np.array([[100, 100, 50, 16, 0], [300, 100, 12, 6, 0]], float)
    crop = Crop.of(bars_dataset(tmp_path, boxes=boxes).images[0])
    coarse = crop.through_sensor(lambda pixels: pixels, 3.7)
    assert coarse.ignored.tolist() == [False, True]
    sharp, blurred = (cv2.moments(each.pixels[..., 0]) for each in (crop, coarse))
    for moment in ("m10", "m01"):
        assert blurred[moment] / blurred["m00"] == pytest.approx(
            sharp[moment] / sharp["m00"], abs=0.2
        )
    assert (coarse.pixels == 255).sum() < 0.8 * (crop.pixels == 255).sum()


def test_round_objects_keep_upright_squares_when_turned(tmp_path):
    dataset = bars_dataset(tmp_path, boxes=BARS * (1, 1, 0.5, 1.5, 0))
    assert dataset.round_classes() == ("bar",)
    assert not any(
        batch.boxes[:, 4].any() for batch in batches(dataset, Augmentation(turns=True), 5)
    )


def test_a_seed_fixes_the_crops(tmp_path):
    dataset, augmentation = bars_dataset(tmp_path), RECIPES["default"].augmentation
    first, same, other = (batches(dataset, augmentation, 1, seed)[0] for seed in (1, 1, 2))
    assert first.pixels.equal(same.pixels)
    assert not first.pixels.equal(other.pixels)


def test_memory_does_not_hold_the_images(tmp_path):
    peaks = []
    for copies in (2, 40):
        tracemalloc.start()
        batches(bars_dataset(tmp_path / str(copies), copies), Augmentation(), 40)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 900 * 720 * 3


def test_the_paper_s_last_15_epochs_are_plain():
    recipe = RECIPES["paper"]
    assert recipe.augmentation_at(20.9 / 36).mosaic_and_mixup
    assert recipe.augmentation_at(21.1 / 36) == Augmentation(size_jitter=5)

"""Random changes of light, colour and sharpness, as other sensors and seasons bring them."""

import cv2
import numpy as np

from orient_detect.boxes import Pixels

_LUMA = np.array([0.299, 0.587, 0.114])
_LEVELS = np.linspace(0, 1, 256)


def as_another_sensor(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """(height, width, 3) RGB in and out. Black stays black, because it stands for nodata."""
    saturation = 0 if random.random() < 0.06 else random.uniform(0.6, 1.5)
    colours = saturation * np.eye(3) + (1 - saturation) * _LUMA
    if saturation:
        colours *= np.exp(random.normal(0, 0.05, (3, 1)))
    if saturation and random.random() < 0.3:  # another season turns hues, and leaves greys alone
        colours = colours @ cv2.Rodrigues(np.full(3, random.normal(0, 0.3)))[0]
    if random.random() < 0.03:  # some files hold blue first, and do not say so
        colours = colours[::-1].copy()
    image = cv2.transform(pixels, colours)

    gamma, gain, floor = *np.exp(random.normal(0, (0.2, 0.15))), random.normal(0, 0.05)
    levels = floor + (gain - floor) * _LEVELS**gamma
    if random.random() < 0.2:  # haze, or a stretch that burns out white roofs and planes
        middle = levels[int(cv2.mean(image)[1])]
        levels = middle + (levels - middle) * 2 ** random.uniform(-0.8, 1.2)
    curve = np.clip(255 * levels, 0, 255).astype(np.uint8)
    curve[0] = 0
    image = cv2.LUT(image, curve)

    flaw = random.random()
    if flaw < 0.06:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 1.6))
    elif flaw < 0.14:
        amount = random.uniform(0.4, 1.5)
        image = cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (5, 5), 0), -amount, 0)
    elif flaw < 0.19:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(30, 80))]
        image = np.asarray(cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR))
    elif flaw < 0.23:
        grain = random.standard_normal((*image.shape[:2], 1), np.float32) * random.uniform(2, 8)
        image = np.clip(image + grain, 0, 255)
    return np.asarray(image, np.uint8)


def hsv_shifted(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """YOLOX's change of hue, saturation and value, which the paper's recipe uses."""
    shifts = random.uniform(-1, 1, 3) * (5, 30, 30) * random.integers(0, 2, 3)
    table = np.arange(256)[:, None] + shifts.round()
    table[:, 0] %= 180
    hsv = cv2.LUT(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV), table.clip(0, 255).astype(np.uint8)[None]
    )
    return np.asarray(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), np.uint8)

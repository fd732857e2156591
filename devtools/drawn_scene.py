"""Draw a marina with a car park, for the demo and the tests. Runs in the engine's environment."""

import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import rasterio
from affine import Affine
from numpy.typing import ArrayLike

from orient_detect.boxes import Floats, Pixels, normalised

GSD_M = 0.25
CRS = "EPSG:32631"
TRANSFORM = Affine(GSD_M, 0, 500_000, 0, -GSD_M, 4_700_000)  # open sea, so nobody's real harbour
WIDTH, HEIGHT = 800, 608

Colour = tuple[int, int, int]

_FINE = 4  # the scene is drawn this much larger, then shrunk
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_CAR_PAINTS = ((232, 232, 230), (190, 194, 198), (40, 42, 48), (160, 40, 38), (50, 72, 130))
_BOAT_COVERS = ((45, 75, 135), (205, 195, 170), (70, 72, 80), (225, 225, 222))
_GLASS = (38, 46, 56)


class Scene(NamedTuple):
    pixels: Pixels  # (3, height, width)
    boxes: dict[str, Floats]  # by class


class _Painter:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.canvas = np.zeros((HEIGHT * _FINE, WIDTH * _FINE, 3), np.uint8)

    def shape(self, box: Floats, outline: ArrayLike, colour: Colour) -> None:
        """`outline` is in shares of the box's length and width, from its centre."""
        cos, sin = np.cos(box[4]), np.sin(box[4])
        points = box[:2] + (np.asarray(outline) * box[2:4]) @ np.array([[cos, sin], [-sin, cos]])
        cv2.fillPoly(self.canvas, [(points * _FINE - 0.5).round().astype(np.int32)], colour)

    def part(self, box: Floats, start: float, end: float, width: float, colour: Colour) -> None:
        self.shape(box, _SQUARE * (end - start, width) + ((start + end) / 2, 0), colour)

    def boat(self, box: Floats) -> None:
        along = np.linspace(-0.5, 0.5, 20)
        half_beam = 0.5 * (1 - np.where(along > -0.1, (along + 0.1) / 0.6, 0) ** 2.6)
        hull = np.concatenate([np.c_[along, half_beam], np.c_[along, -half_beam][::-1]])
        self.shape(box + np.array([1.5, 1.5, 0, 0, 0]), hull, (14, 30, 38))
        self.shape(box, hull, (240, 240, 236))
        self.shape(box, hull * (0.9, 0.76), (214, 214, 208))
        self.part(box, -0.44, -0.22, 0.64, (150, 128, 100))
        self.shape(box, hull * (0.42, 0.7) + (0.02, 0), _GLASS)
        self.part(box, -0.22, 0.07, 0.66, _BOAT_COVERS[self.random.integers(len(_BOAT_COVERS))])
        self.part(box, 0.29, 0.34, 0.18, (110, 116, 122))

    def car(self, box: Floats) -> None:
        turns = np.linspace(0, 2 * np.pi, 40)
        circle = np.c_[np.cos(turns), np.sin(turns)]
        body = np.sign(circle) * np.abs(circle) ** 0.35 / 2
        paint = _CAR_PAINTS[self.random.integers(len(_CAR_PAINTS))]
        self.shape(box + np.array([1.2, 1.2, 0, 0, 0]), body, (44, 46, 52))
        self.shape(box, body, paint)
        self.shape(box, body * (0.62, 0.84) - (0.07, 0), _GLASS)
        self.part(box, -0.25, 0.07, 0.74, paint)

    def pontoon(self, x: float, y: float, angle: float) -> list[Floats]:
        """A walkway with boats moored stern-on along both sides."""
        along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        self.shape(np.array([*((x, y) + 130 * along), 320, 8, angle]), _SQUARE, (168, 160, 146))
        boats = []
        for side in (-1, 1):
            for place in range(45, 285, 21):
                length = self.random.uniform(34, 50)
                centre = (x, y) + place * along + side * (6 + length / 2) * across
                heading = angle + side * np.pi / 2 + self.random.normal(0, 0.03)
                if self.random.random() < 0.8:
                    boats.append(np.array([*centre, length, 0.2 * length + 5, heading]))
        return boats

    def parking_row(self, y: float) -> list[Floats]:
        cars = []
        for x in range(60, WIDTH - 60, 11):
            self.shape(np.array([x - 5.5, y, 0.4, 20, 0]), _SQUARE, (190, 190, 186))
            heading = self.random.choice([-1, 1]) * np.pi / 2 + self.random.normal(0, 0.03)
            if self.random.random() < 0.5:
                length = self.random.uniform(17, 19)
                cars.append(np.array([x, y + self.random.normal(0, 0.7), length, 7.6, heading]))
        return cars

    def photograph(self) -> Pixels:
        """Shrunk, mottled and grainy, as a sensor would leave it."""
        image = cv2.resize(self.canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(float)
        for size, strength in ((40, 2.0), (4, 1.2), (1, 1.5)):
            noise = self.random.normal(0, strength, (HEIGHT // size, WIDTH // size))
            image += cv2.resize(noise, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)[..., None]
        return np.ascontiguousarray(image.clip(1, 255).astype(np.uint8).transpose(2, 0, 1))


def draw_scene(seed: int = 0) -> Scene:
    painter = _Painter(seed)
    painter.canvas[:] = 28, 58, 66
    boats = [b for x in (200, 420, 640) for b in painter.pontoon(x, 190, np.radians(105))]
    for x, y, heading in ((110, 545, 0.4), (330, 560, -0.7), (560, 540, 2.2), (735, 470, 1.1)):
        boats.append(np.array([x, y, 52, 16, heading]))
    for top, bottom, colour in ((0, 190, (172, 166, 154)), (0, 170, (98, 99, 102))):
        painter.canvas[top * _FINE : bottom * _FINE] = colour
    cars = [car for y in (45, 115) for car in painter.parking_row(y)]
    for boat in boats:
        painter.boat(boat)
    for car in cars:
        painter.car(car)
    boxes = {"ship": normalised(np.array(boats)), "small-vehicle": normalised(np.array(cars))}
    return Scene(painter.photograph(), boxes)


def write_scene(path: Path, seed: int = 0) -> None:
    place = {"crs": CRS, "transform": TRANSFORM}
    with rasterio.open(path, "w", "GTiff", WIDTH, HEIGHT, 3, dtype="uint8", **place) as raster:
        raster.write(draw_scene(seed).pixels)


if __name__ == "__main__":
    write_scene(Path(sys.argv[1]))

"""Rough drawings of boats, cars, lorries, tanks, planes and courts, with no labels.

A user's imagery may hold no boat at all, and then nothing stops a new class from taking over every
boat. A parent model recognises these drawings, so learning to see them as it does keeps its classes
alive without its training data.
"""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from orient_detect.boxes import Floats, Pixels

_SIDE, _FINE = 384, 3  # drawn this much larger, then shrunk

_ALONG = np.linspace(-0.5, 0.5, 16)
_TURNS = np.linspace(0, 2 * np.pi, 32)
_BEAM = 0.5 * (1 - np.clip((_ALONG + 0.1) / 0.6, 0, 1) ** 2.5)
# Outlines, in shares of an object's length and width.
_SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
_DISC = np.c_[np.cos(_TURNS), np.sin(_TURNS)] / 2
_ROUNDED = np.sign(_DISC) * np.abs(2 * _DISC) ** 0.35 / 2
_HULL = np.concatenate([np.c_[_ALONG, _BEAM], np.c_[_ALONG, -_BEAM][::-1]])
_PLANE_ALONG = (50, 40, 14, -14, -19, -7, -36, -46, -50, -48)
_HALF_PLANE = np.c_[_PLANE_ALONG, (0, 5, 5, 50, 50, 5, 4, 19, 19, 0)] / 100
_PLANE = np.concatenate([_HALF_PLANE, (_HALF_PLANE * (1, -1))[::-1]])

_WATER, _ASPHALT, _CONCRETE, _GRASS = (30, 55, 62), (92, 92, 95), (160, 156, 146), (72, 92, 58)
_WHITE, _GLASS, _BLUE = (232, 232, 228), (40, 46, 54), (60, 110, 150)

Part = tuple[ArrayLike, ArrayLike]  # an outline and its colour
Random = np.random.Generator


def _paint(random: Random) -> Floats:
    grey = random.uniform(30, 240)
    return np.asarray(grey + random.normal(0, random.choice([4, 40]), 3))


def _boat(random: Random) -> list[Part]:
    cabin = random.uniform(-0.1, 0.1), 0
    return [
        (_HULL, _WHITE if random.random() < 0.8 else _paint(random)),
        (_HULL * (0.9, 0.76), np.multiply(_WHITE, random.uniform(0.6, 1))),
        (_SQUARE * (0.2, 0.64) - (0.33, 0), _paint(random)),
        (_HULL * (0.4, 0.7) + cabin, _GLASS),
        (_SQUARE * (0.29, 0.66) + cabin - (0.09, 0), _paint(random)),
    ]


def _car(random: Random) -> list[Part]:
    paint = _paint(random)
    glass, roof = _ROUNDED * (0.62, 0.84) - (0.07, 0), _SQUARE * (0.33, 0.75) - (0.09, 0)
    return [(_ROUNDED, paint), (glass, _GLASS), (roof, paint)]


def _lorry(random: Random) -> list[Part]:
    cab, roof = random.choice([0, 0.16]), _WHITE if random.random() < 0.6 else _paint(random)
    hatch = _SQUARE * (0.06, 0.4) + (random.uniform(-0.3, 0.2), 0)
    box = _SQUARE * (1 - cab, 1) - (cab / 2, 0)
    return [(_ROUNDED * (1, 0.9), _paint(random)), (box, roof), (hatch, np.multiply(roof, 0.8))]


def _tank(random: Random) -> list[Part]:
    grey = np.full(3, random.uniform(140, 245))
    rings = [(_DISC * size, grey * random.uniform(0.85, 1.05)) for size in (0.9, 0.1)]
    return [(_DISC + 0.08, _GLASS), (_DISC, grey), *rings]


def _plane(random: Random) -> list[Part]:
    grey = np.full(3, random.uniform(170, 245))
    engines = [(_ROUNDED * (0.12, 0.05) + (0.08, side), grey * 0.9) for side in (-0.17, 0.17)]
    return [*engines, (_PLANE, grey * 0.9), (_ROUNDED * (0.95, 0.09), grey)]


def _court(random: Random) -> list[Part]:
    colour = (_BLUE, _GRASS, (150, 90, 70))[random.integers(3)] + random.normal(0, 12, 3)
    parts: list[Part] = [(_SQUARE * (1.4, 1.5), colour * random.uniform(0.7, 1.3))]
    for size in ((1, 1), (1, 0.75), (0.54, 0.75)):
        parts += [(_SQUARE * size, _WHITE), (_SQUARE * np.subtract(size, (0.012, 0.026)), colour)]
    return [*parts, (_SQUARE * (0.54, 0.013), _WHITE), (_SQUARE * (0.012, 1.1), _GLASS)]


# What draws it, its range of lengths in pixels, how slim it is, and the ground that it stands on.
Kind = tuple[Callable[[Random], list[Part]], tuple[int, int], float, ArrayLike]
_KINDS: list[Kind] = [
    (_boat, (22, 60), 3, _WATER),
    (_boat, (30, 70), 3.4, _WATER),
    (_car, (12, 24), 2.3, _ASPHALT),
    (_car, (14, 34), 2.3, _CONCRETE),
    (_lorry, (28, 70), 4.2, _ASPHALT),
    (_boat, (18, 40), 2.7, _WATER),
    (_tank, (14, 50), 1, _CONCRETE),
    (_plane, (30, 80), 1.05, _CONCRETE),
    (_court, (60, 100), 2.17, _GRASS),
]


def sketch(random: Random) -> Pixels:
    """(height, width, 3) RGB: patches of ground, each with rows of one kind of object."""
    patch = _SIDE // 3
    patches = [_patch(patch, _KINDS[kind], random) for kind in random.permutation(len(_KINDS))]
    image = np.vstack([np.hstack(patches[row : row + 3]) for row in (0, 3, 6)]).astype(float)
    image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.1, 0.9)).astype(float)
    for size, strength in ((32, 8), (6, 6), (2, 8), (1, 3)):
        noise = random.normal(0, strength * random.random(), (_SIDE // size,) * 2)
        image += cv2.resize(noise, (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)[..., None]
    return np.asarray(image.clip(1, 255), np.uint8)


def _patch(side: int, kind: Kind, random: Random) -> Pixels:
    parts_of, lengths, slimness, usual_ground = kind
    ground = np.multiply(usual_ground, random.uniform(0.6, 1.3)) + random.normal(0, 5, 3)
    canvas = np.full((side * _FINE, side * _FINE, 3), ground.clip(0, 255), np.uint8)
    size = random.uniform(*lengths) * np.array([1, 1 / slimness])
    steps, angle = size * random.uniform((1.15, 1.1), 1.6), random.uniform(0, np.pi)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    shadow = random.normal(0, 0.12 * size[1] ** 0.8, 2)
    for place in np.mgrid[-4:5, -10:11].reshape(2, -1).T:
        centre = side / 2 + place * steps @ turn
        if (
            np.abs(centre - side / 2).max() > side / 2 - size[0] / 3
            or random.random() < 0.25 * place.any()
        ):
            continue
        parts, scale = (
            parts_of(random),
            size * random.uniform(0.85, 1.1) * (random.choice([-1, 1]), 1),
        )
        body = max(parts, key=lambda part: np.ptp(np.asarray(part[0])[:, 1]))[0]
        for (outline, colour), shift in zip(
            [(body, ground * 0.45), *parts], [shadow, *[0] * len(parts)], strict=True
        ):
            points = (centre + shift + (np.asarray(outline) * scale) @ turn) * _FINE
            cv2.fillPoly(
                canvas, [points.round().astype(np.int32)], np.clip(colour, 0, 255).tolist()
            )
    return np.asarray(cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA))

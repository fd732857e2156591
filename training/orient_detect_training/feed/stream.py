"""An endless stream of augmented batches."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from torch.utils.data import IterableDataset, get_worker_info

from orient_detect.boxes import Floats, Pixels
from orient_detect.card import Card
from orient_detect.tiles import ALIGNMENT

from ..datasets.labels import Dataset, is_squarish
from ..recipe import Augmentation, Recipe
from .appearance import as_another_sensor, hsv_shifted
from .batch import Batch
from .crops import SHORTEST_OBJECT, Crop, mixup, mosaic, side_by_side
from .pieces import Piece, endless_pieces
from .sketches import sketch

SCALE_LIMITS = (0.25, 4.0)
SKETCH_ZONE = -1

_COLOURS = {"sensors": as_another_sensor, "hsv": hsv_shifted}
_SMALLEST_SIZE = 2 * ALIGNMENT
_SKETCHES, _NEW_SKETCH_SHARE = 40, 0.12  # drawing one takes a quarter of a step


@dataclass
class CropStream(IterableDataset[Batch]):
    dataset: Dataset
    card: Card
    recipe: Recipe
    augmentation: Augmentation
    seed: Sequence[int]
    has_sketches: bool = False  # one in each batch

    def __iter__(self) -> Iterator[Batch]:
        worker, recipe = get_worker_info(), self.recipe
        self._random = random = np.random.default_rng([*self.seed, worker.id if worker else 0])
        piece_side = max(recipe.crop_sizes) * (3 if self.augmentation.rescale else 2)
        self._pieces = endless_pieces(self.dataset, piece_side, random)
        self._is_round = np.isin(self.card.classes, self.card.round_classes)
        self._sketches: deque[Pixels] = deque(maxlen=_SKETCHES)
        jitter = self.augmentation.size_jitter
        while True:
            plain_size = int(random.choice(recipe.crop_sizes))
            steps = int(random.integers(-jitter, jitter, endpoint=True))
            size = max(plain_size + ALIGNMENT * steps, _SMALLEST_SIZE)
            count = recipe.crops_a_batch(plain_size) + self.has_sketches
            is_joined = count >= 4 and random.random() < self.augmentation.joined_share
            count -= count % 4 * is_joined
            crops = [self._sample(size, size / plain_size) for _ in range(count)]
            if self.has_sketches:
                crops[-1] = self._cut(self._sketch(), size, 1)
            crops = list(map(self._recoloured, crops))
            if is_joined:
                crops = [side_by_side(crops[start : start + 4]) for start in range(0, count, 4)]
            yield Batch.of(crops)

    def _sample(self, size: int, zoom: float) -> Crop:
        if self.augmentation.mosaic_and_mixup:
            x, y = self._random.integers(size // 4, 3 * size // 4, 2).tolist()
            crop = mosaic([self._crop(size, zoom) for _ in range(4)], x, y)
            return mixup(crop, self._crop(size, zoom))
        return self._crop(size, zoom)

    def _sketch(self) -> Piece:
        if not self._sketches or self._random.random() < _NEW_SKETCH_SHARE:
            self._sketches.append(sketch(self._random))
        pixels, none = self._sketches[self._random.integers(len(self._sketches))], np.empty(0, int)
        zones = np.full(pixels.shape[:2], SKETCH_ZONE, np.int16)
        return Piece(Crop(pixels, np.empty((0, 5)), none, none > 0, zones), None, None)

    def _recoloured(self, crop: Crop) -> Crop:
        augmentation, random = self.augmentation, self._random
        if not augmentation.colours:
            return crop
        is_coarse = augmentation.coarse_share and random.random() < augmentation.coarse_share
        coarseness = random.uniform(1.3, SCALE_LIMITS[1]) if is_coarse else 1
        return crop.through_sensor(
            partial(_COLOURS[augmentation.colours], random=random), coarseness
        )

    def _crop(self, size: int, zoom: float) -> Crop:
        return self._cut(next(self._pieces), size, zoom)

    def _cut(self, piece: Piece, size: int, zoom: float) -> Crop:
        scale = zoom * (self._scale(piece, size) if self.augmentation.rescale else 1)
        linear = scale * self._orientation()
        shift = np.round(size / 2 - linear @ self._centre(piece, size / scale))
        crop = piece.crop.placed(np.column_stack([linear, shift]), size)
        # A round object looks the same when turned, so its square stays upright.
        crop.boxes[self._is_round[crop.labels] & is_squarish(crop.boxes), 4] = 0
        return crop

    def _scale(self, piece: Piece, size: int) -> float:
        """Detection runs at the model's pixel size or, without georeferencing, at the image's."""
        scale, random = 1.0, self._random
        if piece.gsd_m and self.card.gsd_m and random.random() < 0.4:
            scale = piece.gsd_m / self.card.gsd_m
        if random.random() < 0.8:
            scale *= math.exp(random.normal(0, 0.22))
        if random.random() < self.augmentation.far_scale_share:
            scale *= 2 ** random.uniform(-2, 1)
        if piece.aim is not None:
            length = piece.aim[2]
            scale = min(max(scale, (SHORTEST_OBJECT + 2) / length), 0.85 * size / length)
        return float(np.clip(scale, *SCALE_LIMITS))

    def _orientation(self) -> Floats:
        random, angle = self._random, 0.0
        if self.augmentation.turns:  # half stay square to the grid, as much real imagery is
            quarters = random.uniform(0, 4) if random.random() < 0.5 else random.integers(4)
            angle = float(quarters) * math.pi / 2
        cos, sin = math.cos(angle), math.sin(angle)
        flips = random.choice([-1, 1], 2) if self.augmentation.flips else 1
        return np.multiply([[cos, -sin], [sin, cos]], flips, dtype=float)

    def _centre(self, piece: Piece, span: float) -> Floats:
        """Inside the piece where possible, since black padding teaches little."""
        extent = np.array(piece.crop.extent[2:], float)
        margin = np.minimum(span, extent) / 2
        if piece.aim is None:
            centre = self._random.uniform(margin, extent - margin)
        else:
            slack = max(span - piece.aim[2], 0) / 2
            centre = piece.aim[:2] + self._random.uniform(-slack, slack, 2)
        inside: Floats = np.clip(centre, margin, extent - margin)
        return inside

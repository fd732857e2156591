"""Where labels come from: a dataset's folder here, or layers on the map in `mapped`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from orient_detect.card import Card
from orient_detect.errors import LabelError

from .datasets import read_dataset
from .datasets.labels import Dataset

FEWEST_LABELS = 10
MOST_STAND_INS = 50


class Split(NamedTuple):
    taught: Dataset
    scored: Dataset
    is_withheld: bool  # if not, a part of what is taught stands in
    gsd_m: float | None


class Labels(Protocol):
    """`scratch` is a folder that lasts as long as the datasets are used."""

    @property
    def name(self) -> str:
        """With no folder in it: models get shared, and paths name people."""
        ...

    def for_training(self, parent: Card | None, seed: int, scratch: Path) -> Split: ...

    def for_scoring(self, card: Card, scratch: Path) -> Dataset: ...


@dataclass(frozen=True)
class DatasetFolder:
    path: Path
    val: Path | None = None
    pixel_sizes: Path | None = None

    @property
    def name(self) -> str:
        return self.path.resolve().name

    def for_training(self, parent: Card | None, seed: int, scratch: Path) -> Split:
        taught = read_dataset(self.path, for_training=True, pixel_sizes=self.pixel_sizes)
        gsd_m = taught.typical_gsd()
        if self.val:
            withheld = read_dataset(self.val, for_training=False)
        else:
            taught, withheld = taught.split()
        usable = len(taught.teachable_boxes()[1])
        if usable < FEWEST_LABELS:
            unusable = sum(len(image.labels) for image in taught.images) - usable
            why = f", as {unusable} are difficult, empty or off their images" if unusable else ""
            raise LabelError(
                f"{self.path} has {usable} usable labels{why}; training needs {FEWEST_LABELS}."
            )
        if len(withheld.teachable_boxes()[1]):
            return Split(taught, withheld, True, gsd_m)
        labelled = [image for image in taught.images if image.teachable.any()]
        stand_ins = labelled[:: len(labelled) // MOST_STAND_INS + 1]
        return Split(taught, replace(taught, images=stand_ins), False, gsd_m)

    def for_scoring(self, card: Card, scratch: Path) -> Dataset:
        return read_dataset(self.path, for_training=False)

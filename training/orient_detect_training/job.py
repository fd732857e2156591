"""A training job from a user's choices: the one entry that every interface calls."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch

from orient_detect.card import Card
from orient_detect.errors import LabelError, OutputError, SettingError
from orient_detect.model_file import open_model
from orient_detect.networks.angle_codings import DEFAULT_CODING, PUBLISHED_CODING
from orient_detect.runners import chosen_device
from orient_detect.tiles import ALIGNMENT
from orient_detect.whole_file import check_output

from .checkpoint import Checkpoint
from .datasets import read_dataset
from .datasets.labels import Dataset
from .recipe import RECIPES, Budget
from .start import card_for, first_network
from .team import joined_team
from .trainer import Progress, Trainer

_DEFAULT_ARCHITECTURE = "vodet-light"
_FEWEST_LABELS = 10


@dataclass(frozen=True)
class TrainingJob:
    """The fields are the options of ``orient-detect train``."""

    data: Path
    output: Path
    val: Path | None = None
    parent: str | None = None
    arch: str | None = None
    angle_coding: str | None = None
    minutes: float | None = None
    epochs: float | None = None
    recipe: str = "default"
    crop: int | None = None
    batch: int | None = None
    pixel_sizes: Path | None = None
    credit: str = ""
    terms: str = ""
    device: str = "auto"
    seed: int = 0
    overwrite: bool = False

    def run(self) -> Iterator[Progress]:
        """Under ``torchrun``, only the leading process reports progress."""
        if self.output.suffix != ".onnx":
            raise OutputError(f"A model is an ONNX file; end the name {self.output} with .onnx.")
        if self.crop and self.crop % ALIGNMENT:
            raise SettingError(f"A crop of {self.crop} px does not fit; give a multiple of 32.")
        recipe = RECIPES[self.recipe].with_batches(self.crop, self.batch)
        budget = Budget(self.minutes, self.epochs) if self.minutes or self.epochs else recipe.budget
        parent = open_model(self.parent) if self.parent else None
        if parent:
            parent.weights()  # refuses a model that has none, before the data are read
        taught, withheld = self._datasets()
        card = self._card(taught, parent.card if parent else None)
        checkpoint = Checkpoint(self.output, card)
        check_output(self.output, overwrite=self.overwrite or checkpoint.path.exists())

        torch.manual_seed(self.seed)
        network = first_network(card, taught, parent)
        with joined_team(chosen_device(self.device)) as team:
            trainer = Trainer(taught, withheld, card, recipe, budget, team, self.seed)
            yield from (p for p in trainer.run(network, self.output, checkpoint) if team.leads)

    def _datasets(self) -> tuple[Dataset, Dataset]:
        dataset = read_dataset(self.data, for_training=True, pixel_sizes=self.pixel_sizes)
        if self.val:
            taught = dataset
            withheld = read_dataset(self.val, for_training=False).led_by(dataset.classes)
        else:
            taught, withheld = dataset.split()
        usable = len(taught.teachable_boxes()[1])
        if usable < _FEWEST_LABELS:
            unusable = sum(len(image.labels) for image in taught.images) - usable
            why = f", as {unusable} are difficult, empty or off their images" if unusable else ""
            raise LabelError(
                f"{self.data} has {usable} usable labels{why}; training needs {_FEWEST_LABELS}."
            )
        return taught, withheld

    def _card(self, dataset: Dataset, parent: Card | None) -> Card:
        architecture = self.arch or (parent.architecture if parent else _DEFAULT_ARCHITECTURE)
        coding = None
        if architecture.startswith("mgar"):
            usual = PUBLISHED_CODING if self.recipe == "paper" else DEFAULT_CODING
            coding = self.angle_coding or (parent and parent.angle_coding) or usual
        elif self.angle_coding:
            raise SettingError("Angle codings plug into MGAR's head; add --arch mgar-light.")
        card = Card(
            name=self.output.stem,
            architecture=architecture,
            classes=dataset.classes,
            angle_coding=coding,
            # Only the folder's name: models get shared, and paths name people.
            data=self.credit or self.data.resolve().name,
            terms=self.terms,
            training={"recipe": self.recipe, "seed": self.seed},
        )
        return card_for(dataset, card, parent)

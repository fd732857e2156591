"""A training job from a user's choices: the one entry that every interface calls."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch

from orient_detect.errors import OutputError
from orient_detect.model_file import open_model
from orient_detect.runners import chosen_device
from orient_detect.whole_file import check_output

from .checkpoint import Checkpoint
from .dota import read_dota, read_pixel_sizes
from .recipe import Budget
from .start import descended, from_imagenet, from_parent, new_card
from .team import joined_team
from .trainer import Progress, Trainer


@dataclass(frozen=True)
class TrainingJob:
    data: Path
    output: Path
    budget: Budget
    architecture: str
    parent: str | None = None
    pixel_sizes: Path | None = None
    credit: str = ""
    terms: str = ""
    device: str = "auto"
    seed: int = 0
    overwrite: bool = False

    def run(self) -> Iterator[Progress]:
        """Only the leading process reports progress."""
        if self.output.suffix != ".onnx":
            raise OutputError(f"A model is an ONNX file; end the name {self.output} with .onnx.")
        dataset = read_dota(
            self.data, read_pixel_sizes(self.pixel_sizes) if self.pixel_sizes else {}
        )
        # Only the folder's name goes into the card: models get shared, and paths name people.
        credit = self.credit or self.data.resolve().name
        card = new_card(self.output.stem, self.architecture, dataset, credit, self.terms)
        card = replace(card, training={"seed": self.seed})
        first_network = partial(from_imagenet, card)
        if self.parent:
            parent = open_model(self.parent)
            card = descended(card, parent.card)
            first_network = partial(from_parent, card, parent)
        is_resumed = Checkpoint(self.output, card).path.exists()
        check_output(self.output, overwrite=self.overwrite or is_resumed)

        torch.manual_seed(self.seed)
        with joined_team(chosen_device(self.device)) as team:
            trainer = Trainer(dataset, card, self.output, self.budget, team, seed=self.seed)
            yield from (progress for progress in trainer.run(first_network) if team.leads)

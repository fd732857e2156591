"""A training job from a user's choices: the one entry that every interface calls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from orient_detect.card import Card
from orient_detect.errors import OutputError, SettingError
from orient_detect.model_file import Model, open_model
from orient_detect.networks.angle_codings import DEFAULT_CODING, PUBLISHED_CODING
from orient_detect.runners import chosen_device, open_runner
from orient_detect.settings import Settings
from orient_detect.tiles import ALIGNMENT
from orient_detect.whole_file import check_output

from .checkpoint import checkpoint_path
from .export import replace_card
from .keeper import Keeper
from .learner import Learner
from .mining import with_hard_background
from .ranges import typical_crops
from .recipe import RECIPES, Budget, Recipe
from .scoring import score_dataset
from .scoring.report import write_report
from .sources import Labels, Split
from .start import card_for, first_network, has_same_head
from .teacher import Teacher
from .team import joined_team
from .trainer import Progress, Trainer
from .validation import Validator, parent_recalls

_DEFAULT_ARCHITECTURE = "vodet-light"
_FEW_IMAGES = 200


@dataclass(frozen=True)
class TrainingJob:
    """The fields are the options of ``orient-detect train``."""

    labels: Labels
    output: Path
    parent: str | None = None
    arch: str | None = None
    angle_coding: str | None = None
    minutes: float | None = None
    epochs: float | None = None
    recipe: str | None = None
    crop: int | None = None
    batch: int | None = None
    credit: str = ""
    terms: str = ""
    report: Path | None = None
    device: str = "auto"
    seed: int = 0
    overwrite: bool = False
    scratch: Path | None = None  # a caller that may kill the job gives a folder that it clears

    def run(self, should_stop: Callable[[], bool] = lambda: False) -> Iterator[Progress]:
        """Stopping keeps the best model so far. Under ``torchrun``, only the leader reports."""
        if self.output.suffix != ".onnx":
            raise OutputError(f"A model is an ONNX file; end the name {self.output} with .onnx.")
        if self.crop and self.crop % ALIGNMENT:
            raise SettingError(f"A crop of {self.crop} px does not fit; give a multiple of 32.")
        may_replace = self.overwrite or checkpoint_path(self.output).exists()
        for path in filter(None, (self.output, self.report)):
            check_output(path, overwrite=may_replace)
        parent = open_model(self.parent) if self.parent else None
        if parent:
            parent.weights()  # refuses a model that has none, before the data are read
        card = self._card(parent.card if parent else None)
        heir_to = parent.card if parent and has_same_head(card, parent.card) else None
        with TemporaryDirectory(prefix="orient-detect-", dir=self.scratch) as scratch:
            split = self.labels.for_training(heir_to, self.seed, Path(scratch))
            yield from self._train(
                split, card_for(split, card, parent.card if parent else None), parent, should_stop
            )

    def _train(
        self, split: Split, card: Card, parent: Model | None, should_stop: Callable[[], bool]
    ) -> Iterator[Progress]:
        taught = split.taught.led_by(card.classes)
        old_classes = parent.card.classes if parent and has_same_head(card, parent.card) else ()
        is_partial = not set(card.classes) <= taught.reviewed_everywhere()
        recipe = self._recipe(
            bool(old_classes) and (is_partial or len(taught.images) < _FEW_IMAGES)
        )
        budget = Budget(self.minutes, self.epochs) if self.minutes or self.epochs else recipe.budget
        torch.manual_seed(self.seed)
        network = first_network(card, taught, parent)
        crops = typical_crops(taught, card, has_sketches=is_partial and bool(old_classes))
        validator = Validator(split, parent, recipe.test_scales)
        keeper = Keeper(card, validator, self.output, crops)
        with joined_team(chosen_device(self.device)) as team:
            teacher = None
            if is_partial:
                recalls = parent_recalls(parent, split) if parent and old_classes else {}
                start = network if old_classes else None
                teacher = Teacher(start, taught, old_classes, recalls, team.device)
            elif recipe.mines_background and parent:
                runner = open_runner(parent, team.device.type)
                taught = with_hard_background(taught, runner, parent.card, team)
            trainer = Trainer(taught, card, recipe, budget, team, self.seed)
            steps = trainer.run(Learner(network, recipe, team, teacher), keeper, should_stop)
            yield from (progress for progress in steps if team.leads)
        if not team.leads or not len(split.scored.teachable_boxes()[1]):
            return
        if recipe.calibrates_on_all_scenes and split.is_withheld:
            model = open_model(self.output)
            replace_card(self.output, validator.with_all_scenes(model, team.device.type))
        if self.report:
            model = open_model(self.output)
            write_report(*score_dataset(model, split.scored, Settings()), model.card, self.report)

    def _recipe(self, is_fine_tuning: bool) -> Recipe:
        name = self.recipe or ("fine-tune" if is_fine_tuning else "default")
        return RECIPES[name].with_batches(self.crop, self.batch)

    def _card(self, parent: Card | None) -> Card:
        architecture = self.arch or (parent.architecture if parent else _DEFAULT_ARCHITECTURE)
        coding = None
        if architecture.startswith("mgar"):
            usual = PUBLISHED_CODING if self.recipe == "paper" else DEFAULT_CODING
            coding = self.angle_coding or (parent and parent.angle_coding) or usual
        elif self.angle_coding:
            raise SettingError("Angle codings plug into MGAR's head; add --arch mgar-light.")
        return Card(
            name=self.output.stem,
            architecture=architecture,
            classes=(),
            angle_coding=coding,
            data=self.credit or self.labels.name,
            terms=self.terms,
            training={"recipe": self.recipe or "automatic", "seed": self.seed},
        )

"""The two runs: their recipes, and a loop that needs no model file."""

import time
from dataclasses import replace
from typing import Any

import click
import torch

from orient_detect.networks.detector import Detector
from orient_detect_training.learner import Learner
from orient_detect_training.recipe import RECIPES
from orient_detect_training.trainer import Trainer

_POLISH = RECIPES["polish"]
# All batches of a run have one shape, as each shape is compiled anew.
PUPIL_RECIPE = replace(
    RECIPES["long"],
    rate=2e-3,
    warmup_steps=200,
    crop_sizes=(352,),
    augmentation=replace(_POLISH.augmentation, joined_share=1),
    sharpness_radius=_POLISH.sharpness_radius,
)
LARGE_RECIPE = replace(PUPIL_RECIPE, rate=1e-3, batch_pixels=6_000_000, sharpness_radius=0)


def compile_on_gpu(*networks: Detector) -> None:
    for network in networks:
        if next(network.parameters()).is_cuda:
            torch.backends.cudnn.benchmark = True
            network.backbone.compile(dynamic=False)
            network.neck.compile(dynamic=False)


def spend_budget(trainer: Trainer, learner: Learner, title: str) -> dict[str, Any]:
    """Returns the record for a card. The clock starts after the first step, which compiles."""
    batches, spent = trainer.batches(trainer.recipe.augmentation, learner), learner.spent
    learner.learn(next(batches), 0)
    started = time.monotonic()
    with click.progressbar(length=100, label=title) as bar:
        while (share := trainer.share_of(spent)) < 1:
            learner.learn(next(batches), share)
            spent.seconds = time.monotonic() - started
            bar.update(int(100 * trainer.share_of(spent)) - bar.pos)
    return trainer.record(spent)

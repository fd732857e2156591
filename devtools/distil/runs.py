"""The two runs: their recipes, and a loop that needs no model file."""

from dataclasses import replace

import torch

from orient_detect.networks.detector import Detector
from orient_detect_training.recipe import RECIPES

_POLISH = RECIPES["polish"]
# All batches of a run have one shape, as each shape takes a minute to compile.
PUPIL_RECIPE = replace(
    RECIPES["long"],
    rate=2e-3,
    warmup_steps=200,
    crop_sizes=(352,),
    augmentation=replace(_POLISH.augmentation, joined_share=1),
    sharpness_radius=_POLISH.sharpness_radius,
)
LARGE_RECIPE = replace(PUPIL_RECIPE, rate=1e-3, batch_pixels=6_000_000, sharpness_radius=0)


def compile_body(network: Detector) -> None:
    torch.backends.cudnn.benchmark = True
    for part in (network.backbone, network.neck):
        part.compile(dynamic=False)

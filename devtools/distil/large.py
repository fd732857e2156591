"""The large network. It only teaches, so it is no architecture that a model file can name."""

from functools import partial
from typing import Any

import timm
import torch
from torch import Tensor, nn

from orient_detect.networks.backbones import Backbone
from orient_detect.networks.branches import LightBranches
from orient_detect.networks.detector import Detector
from orient_detect.networks.necks import LightPyramid
from orient_detect.networks.vodet import VODetHead
from orient_detect_training.learner import Learner
from orient_detect_training.optimiser import Optimiser
from orient_detect_training.recipe import Recipe
from orient_detect_training.team import Team

_WIDTH = 192
_BACKBONE_RATE_SHARE = 0.15


def large_network(class_count: int, *, pretrained: bool) -> Detector:
    """A ConvNeXt-Tiny under a light VODet's neck and head, widened. The slots are the same."""
    whole: Any = timm.create_model("convnext_tiny.in12k_ft_in1k", pretrained, drop_path_rate=0.2)
    stem = nn.Sequential(_Standardised(whole.pretrained_cfg), whole.stem)
    backbone = Backbone(stem, whole.stages, (96, 192, 384, 768))
    head = VODetHead(partial(LightBranches, width=_WIDTH, hidden=256), class_count, 2)
    return Detector(backbone, LightPyramid(backbone.widths, _WIDTH), head)


class LargeLearner(Learner):
    def __init__(self, network: Detector, recipe: Recipe, team: Team) -> None:
        super().__init__(network, recipe, team)
        self._optimiser = _GentleOnBackbone(network, recipe)


class _GentleOnBackbone(Optimiser):
    """At the full rate, the backbone would forget ImageNet, which is what it has to teach."""

    def __init__(self, network: Detector, recipe: Recipe) -> None:
        super().__init__(nn.ModuleList([network.neck, network.head]), recipe)
        self._for_backbone = Optimiser(network.backbone, recipe)

    def step(self, rate: float) -> None:
        super().step(rate)
        self._for_backbone.step(_BACKBONE_RATE_SHARE * rate)


class _Standardised(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        for name in ("mean", "std"):
            self.register_buffer(name, 255 * torch.tensor(config[name]).view(3, 1, 1), False)

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.std

"""The networks by name. A model file names its own, so a released one must keep its layers."""

from collections.abc import Sequence
from functools import partial

from torch import nn

from ..card import Card
from ..errors import ModelError
from .angle_codings import DEFAULT_CODING, angle_coding
from .backbones import Backbone, csp_darknet, darknet_53, mobilenet_v2, mobilenet_v4
from .blocks import LEAKY, SILU, Conv
from .branches import LightBranches, Outputs, TowerBranches
from .detector import Detector
from .mgar import MgarHead
from .necks import LightPyramid, PathAggregation, PooledPyramid
from .vodet import VODetHead

_LIGHT_WIDTH = 64
_YOLOX_HEAD_WIDTH = 192
_CLASS_BRANCH, _BOX_BRANCH = 0, 2

_light_branches = partial(LightBranches, width=_LIGHT_WIDTH, hidden=96)


def _vodet_light(card: Card, pretrained: bool) -> Detector:
    return _light(VODetHead(_light_branches, len(card.classes), 2), pretrained)


def _mgar_light(card: Card, pretrained: bool) -> Detector:
    coding = angle_coding(card.angle_coding or DEFAULT_CODING)
    return _light(MgarHead(_light_branches, len(card.classes), 2, coding), pretrained)


def _light(head: VODetHead | MgarHead, pretrained: bool) -> Detector:
    backbone = mobilenet_v4(pretrained)
    return Detector(backbone, LightPyramid(backbone.widths, _LIGHT_WIDTH), head)


def _vodet_paper(card: Card, _pretrained: bool) -> Detector:
    backbone, width = csp_darknet(), _YOLOX_HEAD_WIDTH

    def tower(inputs: int) -> tuple[nn.Module, int]:
        return nn.Sequential(
            Conv(inputs, width, 3, act=SILU), Conv(width, width, 3, act=SILU)
        ), width

    def branches(outputs: Outputs) -> TowerBranches:
        stems = [(Conv(inputs, width, act=SILU), width) for inputs in backbone.widths[1:]]
        return TowerBranches(outputs, stems, tower, _BOX_BRANCH)

    head = VODetHead(branches, len(card.classes), 1)
    return Detector(backbone, PathAggregation(backbone.widths, depth=2), head)


def _mgar_paper(card: Card, _pretrained: bool) -> Detector:
    return _yolo_v3(card, darknet_53(), (128, 256, 512))


def _mgar_mobilenetv2(card: Card, pretrained: bool) -> Detector:
    return _yolo_v3(card, mobilenet_v2(pretrained), (32, 64, 128))


def _yolo_v3(card: Card, backbone: Backbone, widths: Sequence[int]) -> Detector:
    def tower(inputs: int) -> tuple[nn.Module, int]:
        return Conv(inputs, inputs, 3, act=LEAKY), inputs

    def branches(outputs: Outputs) -> TowerBranches:
        return TowerBranches(outputs, [(nn.Identity(), w) for w in widths], tower, _CLASS_BRANCH)

    coding = angle_coding(card.angle_coding or DEFAULT_CODING)
    head = MgarHead(branches, len(card.classes), 1, coding)
    return Detector(backbone, PooledPyramid(backbone.widths, widths), head)


ARCHITECTURES = {
    "vodet-light": _vodet_light,
    "vodet-paper": _vodet_paper,
    "mgar-light": _mgar_light,
    "mgar-mobilenetv2": _mgar_mobilenetv2,
    "mgar-paper": _mgar_paper,
}


def build_detector(card: Card, *, pretrained: bool = False) -> Detector:
    """A new network. With `pretrained`, a MobileNet's ImageNet weights are downloaded."""
    if card.architecture not in ARCHITECTURES:
        raise ModelError(
            f"There is no architecture {card.architecture!r}; use {', '.join(ARCHITECTURES)}."
        )
    return ARCHITECTURES[card.architecture](card, pretrained)

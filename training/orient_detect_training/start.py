"""The network and card that a training run starts from."""

from dataclasses import replace

import torch

from orient_detect.card import Card
from orient_detect.errors import ModelError
from orient_detect.model_file import Model
from orient_detect.networks.architectures import build_detector
from orient_detect.networks.detector import Detector
from orient_detect.networks.mgar import MgarHead
from orient_detect.networks.weights import load_detector

from .datasets.labels import Dataset
from .feed.stream import SCALE_LIMITS
from .losses.anchors import fitted_anchors
from .sources import Split


def has_same_head(card: Card, parent: Card) -> bool:
    return (card.architecture, card.angle_coding) == (parent.architecture, parent.angle_coding)


def card_for(split: Split, card: Card, parent: Card | None) -> Card:
    """`card` with what the data decide and what it inherits. A parent's terms still bind."""
    dataset, gsd_m = split.taught, split.gsd_m
    card = replace(
        card,
        classes=dataset.classes,
        round_classes=dataset.round_classes(),
        gsd_m=gsd_m,
        coarsest_gsd_m=gsd_m and float(f"{gsd_m * SCALE_LIMITS[1]:.2g}"),
    )
    if not parent:
        return card
    if has_same_head(card, parent):
        new = tuple(name for name in card.classes if name not in parent.classes)
        card = replace(
            card,
            classes=parent.classes + new,
            round_classes=parent.round_classes + tuple(n for n in new if n in card.round_classes),
            thresholds={}
            if set(parent.classes) <= dataset.reviewed_everywhere()
            else parent.thresholds,
        )
    own_terms = "" if card.terms in parent.terms else card.terms
    return replace(
        card,
        parent=parent.name,
        terms=f"{parent.terms} {own_terms}".strip(),
        training={**card.training, "before": parent.training},
    )


def first_network(card: Card, dataset: Dataset, parent: Model | None) -> Detector:
    try:
        network = build_detector(card, pretrained=parent is None)
    except OSError as error:
        raise ModelError(
            "The backbone's ImageNet weights could not be downloaded from huggingface.co; "
            "connect to the internet, or start --from a model."
        ) from error
    if isinstance(network.head, MgarHead) and not (parent and has_same_head(card, parent.card)):
        network.head.anchors.copy_(fitted_anchors(*dataset.teachable_boxes()))
    if parent:
        _inherit(network, card, load_detector(parent), parent.card)
    return network


@torch.no_grad()
def _inherit(network: Detector, card: Card, parent: Detector, old: Card) -> None:
    """The body always, and the head if it is of the same kind. New classes get rows at the end."""
    body, old_body = (
        {key: value for key, value in each.state_dict().items() if not key.startswith("head.")}
        for each in (network, parent)
    )
    if [value.shape for value in body.values()] != [value.shape for value in old_body.values()]:
        raise ModelError(
            f"{card.architecture} cannot start from {old.name}, a {old.architecture}, as their "
            "backbones differ; leave out --from or --arch."
        )
    if not has_same_head(card, old):
        network.load_state_dict(old_body, strict=False)
        return
    for weight, old_weight in zip(
        network.head.branches.class_weights(), parent.head.branches.class_weights(), strict=True
    ):
        weight[: len(old_weight)] = old_weight
        old_weight.data = weight
    network.load_state_dict(parent.state_dict())

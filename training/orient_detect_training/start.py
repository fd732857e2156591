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


def card_for(dataset: Dataset, card: Card, parent: Card | None) -> Card:
    """`card` with what the data decide and what it inherits. A parent's terms still bind."""
    gsd_m = dataset.typical_gsd()
    card = replace(
        card,
        round_classes=dataset.round_classes(),
        gsd_m=gsd_m,
        coarsest_gsd_m=gsd_m and float(f"{gsd_m * SCALE_LIMITS[1]:.2g}"),
    )
    if not parent:
        return card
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
    if isinstance(network.head, MgarHead):
        network.head.anchors.copy_(fitted_anchors(*dataset.teachable_boxes()))
    if parent:
        _inherit(network, card, load_detector(parent), parent.card)
    return network


@torch.no_grad()
def _inherit(network: Detector, card: Card, parent: Detector, old: Card) -> None:
    """The body always, and the head if it is of the same kind. Shared classes keep their rows."""
    body, old_body = (
        {key: value for key, value in each.state_dict().items() if not key.startswith("head.")}
        for each in (network, parent)
    )
    if [value.shape for value in body.values()] != [value.shape for value in old_body.values()]:
        raise ModelError(
            f"{card.architecture} cannot start from {old.name}, a {old.architecture}, as their "
            "backbones differ; leave out --from or --arch."
        )
    if (card.architecture, card.angle_coding) != (old.architecture, old.angle_coding):
        network.load_state_dict(old_body, strict=False)
        return
    shared = [name for name in card.classes if name in old.classes]
    rows, old_rows = ([each.classes.index(name) for name in shared] for each in (card, old))
    for weight, old_weight in zip(
        network.head.branches.class_weights(), parent.head.branches.class_weights(), strict=True
    ):
        weight[rows] = old_weight[old_rows]
        old_weight.data = weight
    network.load_state_dict(parent.state_dict())

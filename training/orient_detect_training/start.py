"""The network and card that a training run starts from."""

from dataclasses import replace

from orient_detect.card import Card
from orient_detect.errors import ModelError
from orient_detect.model_file import Model
from orient_detect.networks.detector import Detector, build_detector
from orient_detect.networks.weights import load_detector

from .labels import Dataset

_COARSEST_FACTOR = 4  # crops are enlarged up to this much in training


def new_card(name: str, architecture: str, dataset: Dataset, data: str, terms: str) -> Card:
    gsd_m = dataset.typical_gsd()
    return Card(
        name=name,
        architecture=architecture,
        classes=dataset.classes,
        round_classes=dataset.round_classes(),
        gsd_m=gsd_m,
        coarsest_gsd_m=gsd_m and gsd_m * _COARSEST_FACTOR,
        data=data,
        terms=terms,
    )


def descended(card: Card, parent: Card) -> Card:
    """A model is bound by its parent's terms as well as its own."""
    own_terms = "" if card.terms in parent.terms else card.terms
    return replace(
        card,
        architecture=parent.architecture,
        parent=parent.name,
        terms=f"{parent.terms} {own_terms}".strip(),
        training={**card.training, "before": parent.training},
    )


def from_imagenet(card: Card) -> Detector:
    try:
        return build_detector(card.architecture, len(card.classes), pretrained=True)
    except OSError as error:
        raise ModelError(
            "The backbone's ImageNet weights could not be downloaded from huggingface.co; "
            "connect to the internet, or start --from a model."
        ) from error


def from_parent(card: Card, parent: Model) -> Detector:
    """The parent's weights. A class that both have keeps what it has learned."""
    old = load_detector(parent).state_dict()
    network = build_detector(card.architecture, len(card.classes))
    fresh = network.state_dict()
    shared = [name for name in card.classes if name in parent.card.classes]
    rows, old_rows = ([each.classes.index(n) for n in shared] for each in (card, parent.card))
    for name in network.head.per_class_weights:
        key = f"head.{name}"
        fresh[key][rows] = old[key][old_rows]
        old[key] = fresh[key]
    network.load_state_dict(old)
    return network

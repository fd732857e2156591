"""A network's weights as the safetensors bytes that a model file holds."""

from safetensors.torch import load, save

from ..card import Card
from ..model_file import Model
from .architectures import build_detector
from .detector import Detector


def weight_bytes(network: Detector) -> bytes:
    """Matrices in half precision. Vectors stay whole, as a batch norm's variance can overflow."""
    state = network.state_dict()
    return save({k: (v.half() if v.ndim > 1 else v).cpu().contiguous() for k, v in state.items()})


def detector_from_bytes(card: Card, weights: bytes) -> Detector:
    network = build_detector(card)
    network.load_state_dict(load(weights))
    return network


def load_detector(model: Model) -> Detector:
    return detector_from_bytes(model.card, model.weights())

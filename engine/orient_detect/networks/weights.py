"""A network's weights as the safetensors bytes that a model file holds."""

from safetensors.torch import load, save

from ..model_file import Model
from .detector import Detector, build_detector


def weight_bytes(network: Detector) -> bytes:
    """Matrices in half precision. Vectors stay whole, as a batch norm's variance can overflow."""
    state = network.state_dict()
    return save({k: (v.half() if v.ndim > 1 else v).cpu().contiguous() for k, v in state.items()})


def detector_from_bytes(architecture: str, class_count: int, weights: bytes) -> Detector:
    network = build_detector(architecture, class_count)
    network.load_state_dict(load(weights))
    return network


def load_detector(model: Model) -> Detector:
    return detector_from_bytes(model.card.architecture, len(model.card.classes), model.weights())

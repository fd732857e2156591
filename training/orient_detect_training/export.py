"""Write a network and its card as one model file."""

import base64
import io
import json
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import onnx
import torch

from orient_detect.boxes import Pixels
from orient_detect.card import Card
from orient_detect.model_file import CARD_KEY, RANGES_KEY, WEIGHTS_KEY
from orient_detect.networks.detector import Detector
from orient_detect.networks.weights import detector_from_bytes
from orient_detect.tiles import ALIGNMENT
from orient_detect.whole_file import write_whole

from .ranges import measured_ranges


def save_model(weights: bytes, card: Card, path: Path, crops: Sequence[Pixels] = ()) -> None:
    # The graph comes from the stored weights, so that both hold exactly the same network.
    model = _graph(detector_from_bytes(card, weights))
    metadata = {CARD_KEY: card.to_json(), WEIGHTS_KEY: base64.b64encode(weights).decode()}
    if crops:
        metadata[RANGES_KEY] = json.dumps(measured_ranges(model, crops))
    onnx.helper.set_model_props(model, metadata)
    write_whole(path, model.SerializeToString())


def replace_card(path: Path, card: Card) -> None:
    model = onnx.load(path)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    onnx.helper.set_model_props(model, metadata | {CARD_KEY: card.to_json()})
    write_whole(path, model.SerializeToString())


def _graph(network: Detector) -> onnx.ModelProto:
    """By tracing, which takes half a second. Torch's newer exporter takes fifteen."""
    example = torch.zeros(1, 3, 4 * ALIGNMENT, 6 * ALIGNMENT, dtype=torch.uint8), torch.tensor(0.0)
    file: Any = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # about torch's own internals
        torch.onnx.export(
            network.eval(),
            example,
            file,
            input_names=["pixels", "threshold"],
            output_names=["candidates"],
            dynamic_axes={"pixels": {2: "height", 3: "width"}, "candidates": {0: "rows"}},
            opset_version=18,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())

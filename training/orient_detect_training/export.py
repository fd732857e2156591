"""Write a network and its card as one model file."""

import base64
import json
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch

from orient_detect.boxes import Pixels
from orient_detect.card import Card
from orient_detect.model_file import CARD_KEY, RANGES_KEY, WEIGHTS_KEY
from orient_detect.networks.detector import Detector
from orient_detect.networks.weights import detector_from_bytes
from orient_detect.settings import LARGEST_TILE
from orient_detect.tiles import ALIGNMENT, HALO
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
    example = torch.zeros(1, 3, 4 * ALIGNMENT, 6 * ALIGNMENT, dtype=torch.uint8), torch.tensor(0.0)
    most = (LARGEST_TILE + 2 * HALO) // ALIGNMENT
    rows, columns = torch.export.dims("rows", "columns", max=most)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # about torch's own internals
        program = torch.onnx.export(
            network.eval(),
            example,
            input_names=["pixels", "threshold"],
            output_names=["candidates"],
            dynamic_shapes=({2: ALIGNMENT * rows, 3: ALIGNMENT * columns}, None),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # The exporter notes stack traces here, with the paths of the machine that trained the model.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    return model

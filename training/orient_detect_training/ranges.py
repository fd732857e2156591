"""Measure the values that enter each convolution, so that a CPU can run it in 8-bit integers."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import onnx
import onnxruntime

from orient_detect.boxes import Pixels
from orient_detect.card import Card
from orient_detect.tiles import HALO

from .datasets.labels import Dataset
from .feed.stream import CropStream
from .recipe import RECIPES

Ranges = dict[str, tuple[float, float]]

_CROP_SIDE, _BATCHES = 256, 24
_PERCENTILE = 80  # of the crops' extremes; the rare larger value is cut off


def typical_crops(dataset: Dataset, card: Card, *, has_sketches: bool) -> list[Pixels]:
    """None for the papers' networks, which were not measured in 8 bits."""
    if not card.is_light:
        return []
    recipe = RECIPES["default"].with_batches(_CROP_SIDE, 2)
    batches = CropStream(dataset, card, recipe, recipe.augmentation, [0], has_sketches)
    return [crop for b in islice(batches, _BATCHES) for crop in b.pixels.contiguous().numpy()]


def measured_ranges(model: onnx.ModelProto, crops: Sequence[Pixels]) -> Ranges:
    """By the tensor's name. `crops` are (3, height, width)."""
    names = _short_sighted_inputs(model.graph)
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    session = onnxruntime.InferenceSession(
        probe.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    extremes = []
    for crop in crops:
        tensors = session.run(names, {"pixels": crop[None], "threshold": np.array(1, np.float32)})
        extremes.append([(tensor.min(), np.abs(tensor).max()) for tensor in tensors])
    lows = np.min(extremes, axis=0)[:, 0]
    highs = np.percentile(extremes, _PERCENTILE, axis=0)[:, 1]
    highs[0] = 255  # the pixels
    return {
        name: (-float(high) if low < 0 else 0, max(float(high), 1e-3))
        for name, low, high in zip(names, lows, highs, strict=True)
    }


def _short_sighted_inputs(graph: onnx.GraphProto) -> list[str]:
    """The convolutions' inputs that see no further than the halo.

    The others differ a little from one tiling to the next, and rounding would magnify that.
    """
    kernels = {weight.name: weight.dims for weight in graph.initializer}
    sight: dict[str, tuple[int, int]] = {}  # a tensor's reach and stride, in pixels
    names = []
    for node in graph.node:
        reach, stride = max((sight.get(name, (0, 1)) for name in node.input), default=(0, 1))
        if node.op_type == "Conv":
            names += [node.input[0]] * (reach <= HALO)
            reach += kernels[node.input[1]][-1] // 2 * stride
            stride *= onnx.helper.get_node_attr_value(node, "strides")[0]
        sight |= dict.fromkeys(node.output, (reach, stride))
    return list(dict.fromkeys(names))

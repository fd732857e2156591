"""Run a model's graph with OpenVINO, in 8-bit integers, on a CPU that has instructions for them."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import numpy as np

from ..boxes import Floats, Pixels
from ..cache import fresh_folder
from ..cores import core_count, tiles_in_network
from ..model_file import Model
from ..tiles import Rect, Tiling

# OpenVINO's converter reports its use over the network, and is imported unless it is ruled out.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402
from openvino import opset13  # noqa: E402

_CONVOLUTIONS = ("Convolution", "GroupConvolution")
_FEWEST_CELLS = 256


class OpenVinoRunner:
    batch_size = 1

    def __init__(self, model: Model) -> None:
        core = openvino.Core()
        graph = core.read_model(model.content)
        _quantise(graph, model.ranges())
        _pad_picked_cells(graph)
        graph.validate_nodes_and_infer_types()
        settings: dict[str, object] = {
            "NUM_STREAMS": tiles_in_network(),
            "INFERENCE_NUM_THREADS": core_count(),
            "ENABLE_CPU_PINNING": False,  # reading and merging share the cores
        }
        with suppress(OSError):  # without it, each start takes a quarter of a second longer
            settings["CACHE_DIR"] = str(fresh_folder("networks"))
        compiled = core.compile_model(graph, "CPU", settings)
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(tiles_in_network()):
            self._idle.put(compiled.create_infer_request())

    def tiling(self, size: int | None, image: Rect) -> Tiling:
        return Tiling(size or 1792)  # a larger one would take the memory close to 1.5 GB

    def run(self, tiles: Sequence[Pixels], threshold: float) -> list[Floats]:
        floor, request = np.array(threshold, np.float32), self._idle.get()
        try:
            results = []
            for tile in tiles:
                request.start_async([np.ascontiguousarray(tile[None]), floor], share_inputs=True)
                request.wait()
                results.append(_without_padding(request.get_output_tensor().data))
            return results
        finally:
            self._idle.put(request)


def _pad_picked_cells(graph: Any) -> None:
    """Repeat the first cell until the picked ones number a power of two.

    OpenVINO compiles the branches anew for each number, and keeps over a megabyte each time.
    """
    picked = next(node for node in graph.get_ordered_ops() if node.get_type_name() == "NonZero")
    readers, shape = picked.output(0).get_target_inputs(), opset13.shape_of(picked)
    sides = opset13.maximum(opset13.convert(shape, "f32"), np.array([2, _FEWEST_CELLS], "f4"))
    # Of the shape (2, cells), only the cells may grow.
    to_base_2 = np.array([0, 1 / np.log(2)], "f4")
    powers = opset13.ceiling(opset13.multiply(opset13.log(sides), to_base_2))
    wanted = opset13.convert(opset13.power(np.float32(2), powers), "i64")
    missing = opset13.maximum(opset13.subtract(wanted, shape), np.int64(0))
    padded = opset13.pad(picked, np.zeros(2, "i8"), missing, "constant")
    for reader in readers:
        reader.replace_source_output(padded.output(0))


def _without_padding(rows: Floats) -> Floats:
    """The first cell's copies come last, and would each get a vote."""
    is_first_cell = (rows[:, 8:] == rows[:1, 8:]).all(axis=1)
    real: Floats = rows[~is_first_cell | np.logical_and.accumulate(is_first_cell)]
    return real


def _quantise(graph: Any, ranges: dict[str, tuple[float, float]]) -> None:
    """Mark each convolution's input and weights with their ranges; OpenVINO does the rest."""
    outputs = (output for node in graph.get_ordered_ops() for output in node.outputs())
    by_name = {name: output for output in outputs for name in output.get_names()}
    for name, (low, high) in ranges.items():
        readers = list(by_name[name].get_target_inputs())
        rounded = _rounded(by_name[name], low * 128 / 127, high, levels=256)
        for reader in readers:
            kind = reader.get_node().get_type_name()
            if kind in _CONVOLUTIONS:
                _quantise_weights(reader.get_node().input(1))
            if kind in (*_CONVOLUTIONS, "Add"):
                reader.replace_source_output(rounded)


def _quantise_weights(port: Any) -> None:
    while (source := port.get_source_output().get_node()).get_type_name() != "Constant":
        port = source.input(0)  # a depthwise kernel is reshaped first
    largest = np.abs(source.data).max(axis=(1, 2, 3), keepdims=True) + 1e-12
    port.replace_source_output(_rounded(source, -largest, largest, levels=255))


def _rounded(values: Any, low: Any, high: Any, levels: int) -> Any:
    limits = [opset13.constant(np.asarray(limit, np.float32)) for limit in (low, high)]
    return opset13.fake_quantize(values, *limits, *limits, levels).output(0)

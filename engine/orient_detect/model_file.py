"""Find and open model files.

A model is one ONNX file. Its graph takes ``pixels`` and ``threshold`` and returns the rows that
`runners` describes. Its metadata hold the card as JSON and the torch weights as base64 safetensors.
"""

import ast
import base64
import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors

from .card import FORMAT_VERSION, Card
from .cores import network_threads
from .errors import ModelError

CARD_KEY = "orient_detect.card"
WEIGHTS_KEY = "orient_detect.weights"
RANGES_KEY = "orient_detect.ranges"
ULTRALYTICS = "ultralytics-obb"

_UNREADABLE = (
    ort_errors.Fail,
    ort_errors.InvalidArgument,
    ort_errors.InvalidGraph,
    ort_errors.InvalidProtobuf,
    ort_errors.NoModel,
    ort_errors.NotImplemented,
)


@dataclass(frozen=True)
class Model:
    card: Card
    session: onnxruntime.InferenceSession
    content: bytes

    @cached_property
    def metadata(self) -> dict[str, str]:
        return dict(self.session.get_modelmeta().custom_metadata_map)

    def ranges(self) -> dict[str, tuple[float, float]]:
        """The lowest and highest value of each tensor that may be rounded to 8 bits."""
        return dict(json.loads(self.metadata.get(RANGES_KEY, "{}")))

    def weights(self) -> bytes:
        if WEIGHTS_KEY not in self.metadata:
            raise ModelError(f"{self.card.name} can only detect; train from vodet or mgar instead.")
        return base64.b64decode(self.metadata[WEIGHTS_KEY])


def starter_models() -> dict[str, Path]:
    """The included models by name: inside the package in a wheel, or in the source tree."""
    package = Path(__file__).parent
    folders = package / "models", package.parents[1] / "resources" / "models"
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.onnx"))}


def model_path(model: str | os.PathLike[str]) -> Path:
    """The file for a starter model's name, or for a path."""
    starters = starter_models()
    path = starters.get(os.fspath(model), Path(model))
    if not path.is_file():
        raise ModelError(f"There is no model {path}; give {', '.join(starters)} or an .onnx file.")
    return path


def open_model(model: str | os.PathLike[str]) -> Model:
    path = model_path(model)
    try:
        return model_from_bytes(path.read_bytes(), path)
    except OSError as error:
        raise ModelError(f"{path} cannot be read ({error.strerror}); copy it elsewhere.") from error


def model_from_bytes(content: bytes, path: Path) -> Model:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = network_threads()
    options.enable_mem_pattern = False  # it would reserve a second block for each shape of tile
    options.log_severity_level = 4  # failures arrive as exceptions
    onnxruntime.disable_telemetry_events()
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except _UNREADABLE as error:
        raise ModelError(f"{path} is damaged or is not a model; copy it again.") from error
    metadata = session.get_modelmeta().custom_metadata_map
    try:
        return Model(_card(metadata, path), session, content)
    except (KeyError, SyntaxError, TypeError, ValueError) as error:
        raise ModelError(f"The description in {path} is damaged; export it again.") from error


def _card(metadata: dict[str, str], path: Path) -> Card:
    if CARD_KEY in metadata:
        values = json.loads(metadata[CARD_KEY])
        if values["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path} was made by a newer Orient Detect; upgrade to use it.")
        return Card.from_dict(values)
    if metadata.get("task") == "obb":
        names = ast.literal_eval(metadata["names"])
        classes = tuple(str(names[label]) for label in range(len(names)))
        return Card(path.stem, ULTRALYTICS, classes, terms=metadata.get("license", ""))
    raise ModelError(
        f"{path} is another kind of ONNX model; use an Orient Detect or Ultralytics OBB one."
    )

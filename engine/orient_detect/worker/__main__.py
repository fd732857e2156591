"""Answer the plugin's requests, one after another, and stay warm between them."""

import platform
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec

import rasterio

from ..errors import ModelError
from ..settings import DEFAULT_MODEL
from .channel import Channel
from .checking import cells, estimate
from .detecting import detect, detect_to_file, plan
from .exporting import count, export
from .models import cards, warm_model

channel = Channel()
with suppress(ModelError):  # a run with this model will tell the user
    warm_model(DEFAULT_MODEL)
can_train = all(map(find_spec, ("torch", "timm", "onnx")))
versions = {"Python": platform.python_version(), "GDAL": rasterio.__gdal_version__}
for name in ("numpy", "onnxruntime", "openvino", "rasterio", "torch"):
    with suppress(PackageNotFoundError):
        versions[name] = version(name)
channel.send({"event": "ready", "can_train": can_train, "versions": versions})
channel.serve([cards, plan, detect, detect_to_file, export, count, cells, estimate])

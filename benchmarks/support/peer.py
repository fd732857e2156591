"""YOLO11n-obb, built from its configuration: random weights take as long as trained ones."""

import os
import sys
import tempfile
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

PEER, SIDE, OVERLAP = "YOLO11n-obb", 1024, 200

# Before either is imported, here or in a child process: neither may report home.
os.environ |= {"YOLO_CONFIG_DIR": tempfile.gettempdir(), "YOLO_OFFLINE": "1", "YOLO_VERBOSE": "0"}
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]


def peer_network() -> Any:
    from ultralytics.nn.tasks import OBBModel

    with redirect_stdout(StringIO()):
        return OBBModel("yolo11n-obb.yaml", nc=15)


def peer_files(folder: Path) -> tuple[Path, Path]:
    """Its torch file and its ONNX export."""
    import torch
    from ultralytics import YOLO

    path = folder / "peer.pt"
    torch.save({"model": peer_network(), "train_args": {"task": "obb"}}, path)
    with redirect_stdout(StringIO()):
        return path, Path(YOLO(path).export(format="onnx", imgsz=SIDE, simplify=False))

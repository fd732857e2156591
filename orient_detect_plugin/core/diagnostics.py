"""What a bug report needs. It names no layer, address or login."""

import configparser
import os
import platform

from qgis.core import Qgis, QgsNetworkAccessManager
from qgis.PyQt.QtCore import QT_VERSION_STR

from .engine import Message
from .environment import ROOT, Part, engine_python, own_python
from .install_steps import has_nvidia_gpu
from .log import recent_lines, without_secrets


def diagnostics(ready: Message) -> str:
    """`ready` is the engine's first message, if it has started."""
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    facts = {
        "Orient Detect": metadata["general"]["version"],
        "QGIS": f"{Qgis.version()}, Qt {QT_VERSION_STR}, Python {platform.python_version()}",
        "System": f"{platform.platform()}, {os.cpu_count()} cores",
        "NVIDIA driver": has_nvidia_gpu(),
        "Proxy in QGIS": bool(QgsNetworkAccessManager.instance().fallbackProxy().hostName()),
        "Engine": f"{'own' if own_python() else 'private'} Python at {engine_python() or 'none'}",
        "Installed": ", ".join(part.value for part in Part if part.is_installed) or "nothing",
        **ready.get("versions", {"Engine started": False}),
    }
    lines = [f"{name}: {value}" for name, value in facts.items()]
    return without_secrets("\n".join([*lines, "", "Log:", *recent_lines]))

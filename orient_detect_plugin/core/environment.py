"""Which Python runs the engine, and the variables that it and its installer start with."""

import hashlib
import os
from enum import Enum
from pathlib import Path
from urllib.parse import quote, urlsplit

from qgis.core import QgsApplication, QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtCore import QProcessEnvironment
from qgis.PyQt.QtNetwork import QNetworkProxy

ROOT = Path(__file__).parents[2]  # of the plugin, which holds the engine's source too
PYTHON_VARIABLE = "ORIENT_DETECT_PYTHON"

_OWN_PYTHON = "orient_detect/python"
# QGIS points these at its own Python, libraries and data, which would break the engine's.
_QGIS_VARIABLES = ("PYTHON", "PROJ_", "GDAL_DATA", "GDAL_DRIVER_PATH", "QT_", "QGIS_", "DYLD_")


class Part(Enum):
    DETECTION = "detection"
    TRAINING = "training"  # and GPUs

    @property
    def stamp(self) -> Path:
        return private_folder() / f"{self.value}.installed"

    @property
    def is_installed(self) -> bool:
        """At the versions that this release of the plugin pins."""
        return self.stamp.exists() and self.stamp.read_text() == pins_digest()


def profile_folder() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath()) / "orient_detect"


def private_folder() -> Path:
    return profile_folder() / "engine"


def private_python() -> Path:
    return private_folder() / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def pins_digest() -> str:
    return hashlib.sha256((ROOT / "constraints.txt").read_bytes()).hexdigest()


def own_python() -> str:
    """The one that the user chose instead of the private one. We never install into it."""
    return str(QgsSettings().value(_OWN_PYTHON, os.environ.get(PYTHON_VARIABLE, ""), str))


def set_own_python(path: str) -> None:
    QgsSettings().setValue(_OWN_PYTHON, path)


def engine_python() -> str:
    """Empty while there is none."""
    return own_python() or (str(private_python()) if Part.DETECTION.is_installed else "")


def child_environment() -> QProcessEnvironment:
    environment = QProcessEnvironment.systemEnvironment()
    for name in environment.keys():  # noqa: SIM118 (not a dict)
        if name.upper().startswith(_QGIS_VARIABLES):
            environment.remove(name)
    # Other folders stay, as a GPU's driver may be found through them.
    folders = environment.value("LD_LIBRARY_PATH").split(os.pathsep)
    prefix = QgsApplication.prefixPath()
    others = [folder for folder in folders if folder and not Path(folder).is_relative_to(prefix)]
    environment.insert("LD_LIBRARY_PATH", os.pathsep.join(others))
    return with_proxy(environment)


def with_proxy(environment: QProcessEnvironment) -> QProcessEnvironment:
    """The proxy from QGIS's options. With none there, programs find the system's themselves."""
    network, kinds = QgsNetworkAccessManager.instance(), QNetworkProxy.ProxyType
    proxy = network.fallbackProxy()
    if proxy.hostName() and proxy.type() not in (kinds.NoProxy, kinds.DefaultProxy):
        scheme = "socks5h" if proxy.type() == kinds.Socks5Proxy else "http"
        login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@"
        address = f"{scheme}://{login * bool(proxy.user())}{proxy.hostName()}:{proxy.port()}"
        direct = (urlsplit(url).hostname or url for url in network.noProxyList())
        values = {"http_proxy": address, "https_proxy": address, "no_proxy": ",".join(direct)}
        for name, value in values.items():
            environment.insert(name, value)
            environment.insert(name.upper(), value)
    return environment

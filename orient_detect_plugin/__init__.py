"""The Orient Detect plugin for QGIS."""

from qgis.gui import QgisInterface

from .plugin import OrientDetectPlugin


def classFactory(iface: QgisInterface) -> OrientDetectPlugin:  # noqa: N802 (QGIS's name)
    return OrientDetectPlugin(iface)

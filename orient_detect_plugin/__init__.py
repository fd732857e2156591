"""The Orient Detect plugin for QGIS."""

from qgis.gui import QgisInterface

from .plugin import OrientDetectPlugin


def classFactory(iface: QgisInterface) -> OrientDetectPlugin:
    return OrientDetectPlugin(iface)

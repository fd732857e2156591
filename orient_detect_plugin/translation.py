"""Mark text for Qt's translation tools."""

from qgis.PyQt.QtCore import QCoreApplication


def tr(text: str) -> str:
    return str(QCoreApplication.translate("OrientDetect", text))

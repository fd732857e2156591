"""The toolbox's entry."""

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from ..identity import ICON, TITLE
from .count import Count
from .detect import Detect
from .training import Evaluate, Train


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "orient_detect"

    def name(self) -> str:
        return TITLE

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def loadAlgorithms(self) -> None:
        for algorithm in (Detect, Count, Train, Evaluate):
            self.addAlgorithm(algorithm())

    def supportsNonFileBasedOutput(self) -> bool:
        return False

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "shp", "geojson", "kml", "csv"]

"""Count a layer's boxes by class, off the main thread."""

from collections import Counter

from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsTask,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..translation import tr


class CountTask(QgsTask):
    """Reads through the layer, so its filter and unsaved edits apply."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        flags = QgsTask.Flag
        super().__init__("", flags.CanCancel | flags.CancelWithoutPrompt | flags.Hidden)
        self._source = QgsVectorLayerFeatureSource(layer)
        self._column = layer.fields().indexOf("class")
        self.counts: Counter[str] = Counter()

    def run(self) -> bool:
        request = QgsFeatureRequest().setFlags(Qgis.FeatureRequestFlag.NoGeometry)
        unnamed = tr("(no class)")
        for feature in self._source.getFeatures(request.setSubsetOfAttributes([self._column])):
            if self.isCanceled():
                return False
            self.counts[str(feature[self._column] or unnamed)] += 1
        return True

"""What the Review tab's parts share: the layer, the work on it, and the reviews to undo."""

from collections.abc import Callable

from qgis.core import Qgis, QgsGeometry, QgsRasterLayer, QgsRectangle, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..core.detection_layer import new_detection_layer
from ..core.errors import PluginError
from ..core.review import Review, undone
from ..core.sliced import Sliced, Work
from ..translation import tr
from .messages import tell


class Reviewer(QObject):
    leaving = pyqtSignal()  # the layer is still there
    changed = pyqtSignal()
    layer_made = pyqtSignal(QgsVectorLayer)

    def __init__(
        self, iface: QgisInterface, raster: Callable[[], QgsRasterLayer | None], parent: QObject
    ) -> None:
        super().__init__(parent)
        self.iface, self.canvas, self._raster = iface, iface.mapCanvas(), raster
        self.layer: QgsVectorLayer | None = None
        self.history: list[Review] = []
        self.work = Sliced(self)
        self.work.failed.connect(self.warn)

    def set_layer(self, layer: QgsVectorLayer | None) -> None:
        if layer is not self.layer:
            self.work.finish()
            self.leaving.emit()
            self.layer, self.history = layer, []
            self.changed.emit()

    def some_layer(self) -> QgsVectorLayer:
        """Drawing can begin before anything was detected."""
        if self.layer is None:
            raster = self._raster()
            if raster is None:
                raise PluginError(tr("Add an aerial image to the project to start."))
            self.layer_made.emit(new_detection_layer(raster))
        return self.layer

    def run(self, work: Work) -> None:
        def then_show() -> Work:
            yield from work
            self.changed.emit()

        self.work.run(then_show())

    def new_review(self) -> Review:
        self.history.append(Review())
        return self.history[-1]

    def undo_last(self) -> Work:
        while self.history:
            review = self.history.pop()
            if review != Review():
                yield from undone(self.layer, review)
                return

    def warn(self, sentence: str) -> None:
        tell(self.iface, sentence, Qgis.MessageLevel.Warning)

    def look_at(self, shape: QgsGeometry, factor: float) -> None:
        """The map then shows `factor` times the shape's extent."""
        extent = self.canvas.mapSettings().layerExtentToOutputExtent(
            self.layer, shape.boundingBox()
        )
        side = factor * max(extent.width(), extent.height())
        self.canvas.setExtent(QgsRectangle.fromCenterAndSize(extent.center(), side, side), True)
        self.canvas.refresh()

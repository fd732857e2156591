"""One click on Detect: ask the engine, and save its boxes in a new layer as they come."""

from itertools import count

from qgis.core import Qgis, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..translation import tr
from .detection_layer import add_boxes, new_detection_layer
from .engine import Engine, Message
from .errors import PluginError
from .style import add_to_legend
from .threshold import DEFAULT_THRESHOLD, set_threshold

_REFRESH_MS = 400
_CANCEL_WAIT_MS = 3000
_run_numbers = count(1)


class DetectionRun(QObject):
    layer_added = pyqtSignal(QgsVectorLayer)
    progressed = pyqtSignal(float)
    ended = pyqtSignal(str, Qgis.MessageLevel)  # a sentence for the user; empty if all went well

    def __init__(self, engine: Engine, raster: QgsRasterLayer, parent: QObject) -> None:
        super().__init__(parent)
        self._engine, self._raster = engine, raster
        self._number = next(_run_numbers)
        self._layer: QgsVectorLayer | None = None
        self._classes: list[str] = []
        self._has_boxes = False
        self._refresh = QTimer(self, singleShot=True, interval=_REFRESH_MS, timeout=self._show)
        self._patience = QTimer(self, singleShot=True, interval=_CANCEL_WAIT_MS, timeout=self.abort)

    def start(self, request: Message) -> None:
        self._engine.received.connect(self._on_message)
        self._engine.died.connect(self._fail)
        QgsProject.instance().layerWillBeRemoved[str].connect(self._on_layer_removed)
        self._engine.send({**request, "run": self._number})

    def cancel(self) -> None:
        """The tile in hand is finished and kept. An engine that does not answer is stopped."""
        self._engine.send({"command": "cancel"})
        self._patience.start()

    def abort(self) -> None:
        self._engine.stop()
        self._end_cancelled()

    def _on_message(self, message: Message) -> None:
        if message.get("run") != self._number:
            return
        try:
            getattr(self, f"_on_{message['event']}")(message)
        except PluginError as error:
            self._engine.send({"command": "cancel"})
            self._fail(str(error))

    def _on_started(self, message: Message) -> None:
        project = QgsProject.instance()
        self._classes = message["classes"]
        self._layer = new_detection_layer(self._raster, project)
        set_threshold(self._layer, DEFAULT_THRESHOLD)
        project.addMapLayer(self._layer, addToLegend=False)
        project.layerTreeRoot().insertLayer(0, self._layer)  # never hidden under the imagery
        self.layer_added.emit(self._layer)

    def _on_boxes(self, message: Message) -> None:
        add_boxes(self._layer, message["rows"])
        add_to_legend(self._layer, {row["class"] for row in message["rows"]}, self._classes)
        self._has_boxes = True
        if not self._refresh.isActive():
            self._refresh.start()

    def _on_progress(self, message: Message) -> None:
        self.progressed.emit(message["share"])

    def _on_finished(self, message: Message) -> None:
        sentence = ""
        if not message["had_data"]:
            sentence = tr("The image has only nodata pixels here; move the map onto its imagery.")
        elif not self._has_boxes:
            sentence = tr("Nothing was found in this view.")
        self._end(sentence, Qgis.MessageLevel.Info, is_complete=True)

    def _on_cancelled(self, _message: Message) -> None:
        self._end_cancelled()

    def _on_failed(self, message: Message) -> None:
        self._fail(message["message"])

    def _on_layer_removed(self, layer_id: str) -> None:
        if layer_id == (self._raster if self._layer is None else self._layer).id():
            self._layer = None
            self._engine.send({"command": "cancel"})
            self._end(tr("Cancelled, as the layer was removed."), Qgis.MessageLevel.Info)

    def _end_cancelled(self) -> None:
        kept = tr("Cancelled. The boxes found so far are kept.")
        self._end(kept if self._has_boxes else tr("Cancelled."), Qgis.MessageLevel.Info)

    def _fail(self, sentence: str) -> None:
        self._end(sentence, Qgis.MessageLevel.Critical)

    def _end(self, sentence: str, level: Qgis.MessageLevel, *, is_complete: bool = False) -> None:
        self._engine.received.disconnect(self._on_message)
        self._engine.died.disconnect(self._fail)
        QgsProject.instance().layerWillBeRemoved[str].disconnect(self._on_layer_removed)
        self._refresh.stop()
        self._patience.stop()
        if self._layer is not None:
            if not is_complete:  # its counts must not pass for those of the whole view
                self._layer.setName(tr("{} (unfinished)").format(self._layer.name()))
            self._show()
        self.ended.emit(sentence, level)

    def _show(self) -> None:
        assert self._layer is not None
        self._layer.updateExtents()
        self._layer.dataChanged.emit()
        self._layer.triggerRepaint()

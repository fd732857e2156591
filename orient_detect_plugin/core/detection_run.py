"""One click on Detect: ask the engine, and store its boxes in the raster's layer as they come."""

from qgis.core import Qgis, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..translation import tr
from .call import Call
from .classes import add_classes
from .detection_layer import add_boxes, new_detection_layer, path_of, remove_replaced, show_changes
from .engine import Engine, Message
from .errors import PluginError
from .log import log
from .pixels import PixelServer
from .review import save_edits
from .run_records import has_unfinished_ground, store_record

_REFRESH_MS, _BOXES_A_MS = 400, 30  # a large layer is slow to draw and count, so it waits longer
_CANCEL_WAIT_MS = 3000
_NOTICEABLE_GAP = 0.001


def gap_warning(answer: Message) -> str:
    missing = 1 - answer["valid_share"]
    sentence = tr(
        "About {:.1%} of the area was not searched, as its tiles were blank or did not load; "
        "detect again to fill the gaps."
    )
    return sentence.format(missing) if answer["is_web"] and missing > _NOTICEABLE_GAP else ""


class DetectionRun(QObject):
    layer_chosen = pyqtSignal(QgsVectorLayer)
    progressed = pyqtSignal(float)
    ended = pyqtSignal(str, Qgis.MessageLevel)  # a sentence for the user; empty if all went well

    def __init__(
        self, engine: Engine, raster: QgsRasterLayer, layer: QgsVectorLayer | None, parent: QObject
    ) -> None:
        """`layer` holds earlier runs. With none, a new one is made."""
        if layer is not None:
            save_edits(layer)
        super().__init__(parent)
        self._engine, self._raster, self._layer = engine, raster, layer
        self._started: Message | None = None
        self._added, self._was_editable = 0, False
        self._refresh = QTimer(self, singleShot=True, timeout=self._show)
        self._patience = QTimer(self, singleShot=True, interval=_CANCEL_WAIT_MS, timeout=self.abort)
        self._call = Call(engine, self)
        self._pixels = PixelServer(self._call, [raster])
        self._call.progressed.connect(self._on_message)
        self._call.finished.connect(self._on_finished)
        self._call.cancelled.connect(self._end_cancelled)
        self._call.failed.connect(self._fail)

    def start(self, request: Message) -> None:
        QgsProject.instance().layerWillBeRemoved[str].connect(self._on_layer_removed)
        path = None
        if self._layer is not None:
            path = str(path_of(self._layer))
            self._was_editable = self._layer.rollBack()
            self._layer.setReadOnly(True)  # an edit made now could be to a box that is replaced
        self._call.send({**request, "command": "detect", "boxes_file": path})

    def cancel(self) -> None:
        """The tile in hand is finished and kept. An engine that does not answer is stopped."""
        self._call.cancel()
        self._patience.start()

    def abort(self) -> None:
        self._engine.stop()
        self._end_cancelled()

    def _on_message(self, message: Message) -> None:
        try:
            getattr(self, f"_on_{message['event']}")(message)
        except PluginError as error:
            self._fail(str(error))

    def _on_started(self, message: Message) -> None:
        if self._layer is None:
            self._layer = new_detection_layer(self._raster)
            self._layer.setReadOnly(True)
        self._started = message
        store_record(self._layer, message["record"], is_finished=False)
        self.layer_chosen.emit(self._layer)

    def _on_warning(self, message: Message) -> None:
        log(message["message"])

    def _on_pixels(self, message: Message) -> None:
        self._pixels.answer(message)

    def _on_boxes(self, message: Message) -> None:
        assert self._started
        add_boxes(self._layer, message["rows"])
        add_classes(
            self._layer, [row["class"] for row in message["rows"]], self._started["classes"]
        )
        self._added += len(message["rows"])

    def _on_replaced(self, message: Message) -> None:
        remove_replaced(self._layer, message["ids"])

    def _on_progress(self, message: Message) -> None:
        self.progressed.emit(message["share"])
        if not self._refresh.isActive():
            self._refresh.start(_REFRESH_MS + self._added // _BOXES_A_MS)

    def _on_finished(self, message: Message) -> None:
        if warning := gap_warning(message):
            self._end(warning, Qgis.MessageLevel.Warning)
            return
        sentence = ""
        if not message["valid_share"]:
            sentence = tr("The image has only nodata pixels here; move the map onto its imagery.")
        elif not self._added:
            sentence = tr("Nothing new was found in this area.")
        self._end(sentence, Qgis.MessageLevel.Info, is_finished=True)

    def _on_layer_removed(self, layer_id: str) -> None:
        is_ours = self._layer is not None and layer_id == self._layer.id()
        if is_ours or layer_id == self._raster.id():
            if is_ours:
                self._layer = None
            self._end(tr("Cancelled, as the layer was removed."), Qgis.MessageLevel.Info)

    def _end_cancelled(self) -> None:
        sentence = tr("Cancelled. What was found is kept, and Detect goes on from there.")
        self._end(sentence, Qgis.MessageLevel.Info)

    def _fail(self, sentence: str) -> None:
        self._end(sentence, Qgis.MessageLevel.Critical)

    def _end(self, sentence: str, level: Qgis.MessageLevel, *, is_finished: bool = False) -> None:
        self._call.abandon()
        QgsProject.instance().layerWillBeRemoved[str].disconnect(self._on_layer_removed)
        self._refresh.stop()
        self._patience.stop()
        self._pixels.close()
        if self._layer is not None:
            self._release(self._layer, is_finished)
        self.ended.emit(sentence, level)

    def _release(self, layer: QgsVectorLayer, is_finished: bool) -> None:
        if self._started and is_finished:
            store_record(layer, self._started["record"], is_finished=True)
        mark = tr(" (unfinished)")  # its counts must not pass for those of the whole area
        layer.setName(layer.name().removesuffix(mark) + mark * has_unfinished_ground(layer))
        self._show()
        layer.setReadOnly(False)
        if self._was_editable:
            layer.startEditing()

    def _show(self) -> None:
        show_changes(self._layer)

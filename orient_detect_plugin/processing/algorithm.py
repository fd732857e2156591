"""What the four algorithms share: a request made on the main thread, and answered on another."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterString,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QEventLoop, QThread, QTimer
from qgis.PyQt.QtGui import QIcon

from ..core.call import Call
from ..core.engine import ENGINE_MODULE, Engine, Message
from ..core.errors import PluginError
from ..core.layer_copy import LayerCopy
from ..core.model_library import STARTERS, models_folder
from ..core.names import raster_key
from ..core.pixels import PixelTask
from ..identity import ICON
from ..translation import tr

Parameters = dict[str, Any]

_POLL_MS = 100


@dataclass
class Job:
    request: Message
    copies: Sequence[LayerCopy] = ()
    rasters: Sequence[QgsRasterLayer] = ()
    module: str = ENGINE_MODULE


class EngineAlgorithm(QgsProcessingAlgorithm):
    def job(self, parameters: Parameters, context: QgsProcessingContext, scratch: Path) -> Job:
        raise NotImplementedError

    def results(
        self, request: Message, answer: Message, feedback: QgsProcessingFeedback
    ) -> Message:
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def createInstance(self) -> "EngineAlgorithm":
        return type(self)()

    def add(
        self, parameter: QgsProcessingParameterDefinition, *, is_advanced: bool = False
    ) -> None:
        if is_advanced:
            parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
        self.addParameter(parameter)

    def add_model(self, label: str, others: Sequence[str] = ()) -> None:
        model = QgsProcessingParameterString("MODEL", label, STARTERS[0])
        own = sorted(path.stem for path in models_folder().glob("*.onnx"))
        model.setMetadata({"widget_wrapper": {"value_hints": [*STARTERS, *own, *others]}})
        model.setHelp(
            tr("A name from the dock's list, or a file. vodet and mgar are non-commercial.")
        )
        self.add(model)

    def model(self, parameters: Parameters, context: QgsProcessingContext) -> str:
        name = self.parameterAsString(parameters, "MODEL", context).strip()
        own = models_folder() / f"{name}.onnx"
        return str(own if own.is_file() else name)

    def prepareAlgorithm(
        self,
        parameters: Parameters,
        context: QgsProcessingContext,
        _feedback: QgsProcessingFeedback,
    ) -> bool:
        self._scratch = TemporaryDirectory(prefix="orient-detect-", ignore_cleanup_errors=True)
        try:
            self._job = self.job(parameters, context, Path(self._scratch.name))
        except PluginError as error:
            raise QgsProcessingException(str(error)) from None
        # The project's own layers belong to the main thread.
        self._rasters = {raster_key(raster): raster.clone() for raster in self._job.rasters}
        for raster in self._rasters.values():
            raster.moveToThread(None)
        return True

    def processAlgorithm(
        self,
        _parameters: Parameters,
        _context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> Message:
        request = self._job.request
        for raster in self._rasters.values():
            raster.moveToThread(QThread.currentThread())
        try:
            if not all(copy.run() for copy in self._job.copies):
                raise QgsProcessingException(
                    tr("A layer could not be copied; free some disk space.")
                )
            answer = self._answer(feedback)
        finally:  # now, as qgis_process shuts GDAL down before it drops the algorithm
            del self._job, self._rasters
            self._scratch.cleanup()
        return self.results(request, answer, feedback) if answer else {}

    def _answer(self, feedback: QgsProcessingFeedback) -> Message | None:
        """None if it was cancelled. Each run has a process of its own."""
        loop, outcomes = QEventLoop(), list[Message | str | None]()
        engine = Engine(loop, self._job.module)
        call = Call(engine, loop)
        call.progressed.connect(lambda message: self._on_message(call, message, feedback))
        call.finished.connect(outcomes.append)
        call.failed.connect(outcomes.append)
        call.cancelled.connect(lambda: outcomes.append(None))
        for signal in (call.finished, call.failed, call.cancelled):
            signal.connect(loop.quit)

        def pass_on_cancel() -> None:
            if feedback.isCanceled():
                call.cancel()

        poll = QTimer(loop, interval=_POLL_MS, timeout=pass_on_cancel)
        poll.start()
        call.send(self._job.request)
        if not outcomes:
            loop.exec()
        poll.stop()
        engine.stop()
        if isinstance(outcome := outcomes[0], str):
            raise QgsProcessingException(outcome)
        return outcome

    def _on_message(self, call: Call, message: Message, feedback: QgsProcessingFeedback) -> None:
        if message["event"] == "progress":
            feedback.setProgress(100 * message["share"])
        elif message["event"] == "warning":
            feedback.pushWarning(message["message"])
        elif message["event"] == "pixels":
            path = Path(self._scratch.name) / f"pixels-{message['ticket']}"
            task = PixelTask(self._rasters[message["key"]], message, path)
            call.reply(message, path=str(path) if task.run() else None)

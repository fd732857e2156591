"""The Train tab: a few choices, the run's progress, and whether it helped."""

import html
from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from qgis.core import Qgis, QgsRasterLayer, QgsSettings, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QFormLayout, QLabel, QLineEdit, QProgressBar, QSpinBox, QWidget

from ..core.engine import Engine, Message
from ..core.errors import PluginError
from ..core.material import BACKBONES, TRAINER_MODULE, starting_point
from ..core.model_library import ModelLibrary, free_model_path, free_name
from ..core.training_call import TrainingCall
from ..translation import tr
from .card_dialog import html_table
from .lesson_note import LessonNote
from .material_form import MaterialForm
from .messages import tell
from .model_picker import ModelPicker
from .plan_line import duration
from .training_plot import TrainingPlot
from .widgets import button, row

_MINUTES = "orient_detect/minutes"


class TrainPanel(QWidget):
    def __init__(
        self,
        iface: QgisInterface,
        library: ModelLibrary,
        usual: Callable[[], tuple[QgsVectorLayer | None, QgsRasterLayer | None]],
    ) -> None:
        """`usual` gives the labels and the imagery that the other tabs are on."""
        super().__init__()
        self._iface, self._library, self._usual = iface, library, usual
        self.trainer, self._is_in_use = Engine(self, TRAINER_MODULE), False
        self.run: TrainingCall | None = None
        self._output = Path()

        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        self.material = MaterialForm(form)
        labels = tr("VODet from ImageNet"), tr("MGAR from ImageNet")
        plain = dict(zip(BACKBONES, labels, strict=True))
        self.models = ModelPicker(iface, library, plain)
        self.name = QLineEdit(toolTip=tr("The new model's name"))
        self.minutes = QSpinBox(
            minimum=1, maximum=24 * 60, toolTip=tr("More labels need more time")
        )
        self.minutes.setValue(QgsSettings().value(_MINUTES, 3, int))
        self.lesson = LessonNote(self._asking)
        self.button = button(tr("Train"), "mActionStart", tr("Train a new model"), self._train)
        self.stop_button = button(
            tr("Stop"), "mActionStop", tr("Stop, and keep the best model so far"), self._stop
        )
        self.progress, self.plot = QProgressBar(), TrainingPlot()
        self.outcome = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.report_button = button(
            tr("Full report"), "mActionAddHtml", tr("Open it in your browser"), self._open_report
        )
        form.addRow(tr("Start from"), self.models)
        form.addRow(tr("Name"), self.name)
        form.addRow(tr("Minutes"), self.minutes)
        actions = row(self.button, self.progress, self.stop_button)
        for part in (self.lesson, actions, self.plot, self.report_button, self.outcome):
            form.addRow(part)

        for signal in (self.material.changed, self.models.changed):
            signal.connect(self._ask_anew)
        self.lesson.answered.connect(self._show_state)
        self._show_state()

    @property
    def _report(self) -> Path:
        return self._output.with_suffix(".html")

    def set_in_use(self, is_in_use: bool) -> None:
        """The trainer's process holds much memory, so it lives only while it may be needed."""
        was_in_use, self._is_in_use = self._is_in_use, is_in_use
        if self.run or (was_in_use and is_in_use):
            return
        if is_in_use:
            self.name.setText(free_name(self.name.text() or "my-model"))
            self.material.list_layers(*self._usual())
        else:
            self.lesson.stop()
            self.trainer.stop()

    def shut_down(self) -> None:
        if self.run:
            self.run.abandon()
            self.run = None
        self.set_in_use(False)

    def _ask_anew(self) -> None:
        if self._is_in_use and not self.run:
            self.trainer.start()
            self.lesson.refresh()

    def _asking(self) -> tuple[TrainingCall, Message]:
        view, model = self._iface.mapCanvas().mapSettings(), self.models.model()
        call = TrainingCall(self.trainer, self.material.material(), view, self)
        return call, starting_point(model)

    def _train(self) -> None:
        try:
            self._output = free_model_path(self.name.text().strip())
            self.run, request = self._asking()
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Warning)
            return
        self._report.unlink(missing_ok=True)
        self._output.with_suffix(".onnx.checkpoint").unlink(missing_ok=True)
        QgsSettings().setValue(_MINUTES, self.minutes.value())
        self.run.progressed.connect(self._on_progress)
        self.run.finished.connect(self._on_finished)
        self.run.failed.connect(self._on_failed)
        self.plot.clear()
        self.outcome.clear()
        self.progress.setRange(0, 0)
        self.stop_button.setEnabled(True)
        self._show_state()
        budget = {"output": str(self._output), "minutes": self.minutes.value()}
        self.run.start({**request, **budget, "command": "train", "report": str(self._report)})

    def _stop(self) -> None:
        if self.run:
            self.stop_button.setEnabled(False)
            self.progress.setRange(0, 0)
            self.run.stop()

    def _on_progress(self, message: Message) -> None:
        self.plot.add(message["share"], message["loss"], message["ap50"])
        if self.stop_button.isEnabled():
            self.progress.setRange(0, 1000)
            self.progress.setValue(int(1000 * message["share"]))
            self.progress.setFormat(tr("{} left").format(duration(message["seconds_left"])))
        self._show_state()

    def _on_finished(self, answer: Message) -> None:
        compared, levels = answer["comparison"], Qgis.MessageLevel
        heading, *rows = compared["table"]
        table = "".join(
            f"<p>{html.escape(name)}</p>" + html_table([heading[1:], *(row[1:] for row in own)])
            for name, own in groupby(rows, itemgetter(0))
        )
        self.outcome.setText(f"<p><b>{html.escape(compared['sentence'])}</b></p>{table}")
        is_worse = compared["verdict"] == "worse"
        sentence = tr("{} is in the model list; the Train tab says how it did.").format(
            self._output.stem
        )
        tell(self._iface, sentence, levels.Warning if is_worse else levels.Success)
        self._end("" if is_worse else str(self._output))

    def _on_failed(self, sentence: str) -> None:
        tell(self._iface, sentence, Qgis.MessageLevel.Critical)
        self._end("")

    def _end(self, model_to_use: str) -> None:
        assert self.run
        self.run.deleteLater()
        self.run = None
        self.trainer.stop()
        self._library.refresh(model_to_use)
        self.name.setText(free_name(self.name.text()))
        self._show_state()

    def _open_report(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._report)))

    def _show_state(self) -> None:
        is_running, has_ended = self.run is not None, bool(self.outcome.text())
        material = self.material
        choices = material.labels, material.class_field, material.rasters, material.areas
        for widget in (*choices, self.models, self.name, self.minutes):
            widget.setEnabled(not is_running)
        self.button.setVisible(not is_running)
        self.button.setEnabled(self.lesson.is_ready)
        self.progress.setVisible(is_running)
        self.stop_button.setVisible(is_running)
        self.plot.setVisible(is_running)
        self.outcome.setVisible(has_ended)
        self.report_button.setVisible(has_ended and self._report.exists())

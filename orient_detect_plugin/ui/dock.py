"""The dock, with a tab for each step of the loop: detect, review and train."""

from qgis.core import Qgis, QgsSettings
from qgis.gui import QgisInterface, QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtWidgets import QFrame, QTabWidget, QVBoxLayout, QWidget

from ..core.engine import Engine, Message
from ..core.environment import Part, engine_python, own_python
from ..core.install_steps import has_gpu
from ..core.installer import Installer
from ..core.model_library import ModelLibrary
from ..translation import tr
from .detect_panel import DetectPanel
from .engine_menu import EngineMenu
from .messages import tell
from .results_panel import ResultsPanel
from .review_panel import ReviewPanel
from .setup_box import SetupBox
from .train_panel import TrainPanel

DETECT, REVIEW, TRAIN = range(3)

_TOLD_OF_GPU = "orient_detect/told_of_gpu"


class Dock(QgsDockWidget):
    def __init__(self, title: str, iface: QgisInterface) -> None:
        super().__init__(title, iface.mainWindow())
        self.setObjectName("orientDetectDock")
        self._iface, self.engine, self.installer = iface, Engine(self), Installer(self)
        self.library = library = ModelLibrary(self.engine, self)
        self.results = results = ResultsPanel(iface, self.engine)
        self.detect = detect = DetectPanel(iface, self.engine, library, lambda: results.layer)
        self.review = review = ReviewPanel(iface, self.engine, detect.rasters.currentLayer)
        self.train = TrainPanel(
            iface, library, lambda: (results.layer, detect.rasters.currentLayer())
        )
        self.engine_menu = EngineMenu(iface, self.engine, self._is_busy)
        self.setups = {page: SetupBox(self.installer) for page in (DETECT, TRAIN)}

        self.tabs = QTabWidget(documentMode=True)
        self.tabs.addTab(_page(self.setups[DETECT], detect, results), tr("Detect"))
        self.tabs.addTab(_page(review), tr("Review"))
        self.tabs.addTab(_page(self.setups[TRAIN], self.train), tr("Train"))
        self.tabs.setCornerWidget(self.engine_menu)
        # QGIS's dark theme would let the dock shrink until no class could be read.
        self.tabs.setMinimumWidth(19 * self.fontMetrics().height())
        self.setWidget(self.tabs)

        detect.layer_chosen.connect(results.show_layer)
        detect.running_changed.connect(results.answers.setDisabled)
        detect.running_changed.connect(review.setDisabled)
        review.reviewer.layer_made.connect(results.show_layer)
        review.reviewer.work.busy_changed.connect(self.tabs.widget(DETECT).setDisabled)
        results.layer_changed.connect(lambda: review.set_layer(results.layer))
        library.added.connect(detect.models.choose)
        library.failed.connect(lambda sentence: tell(iface, sentence, Qgis.MessageLevel.Critical))
        for setup in self.setups.values():
            setup.wanted.connect(self._install)
        self.engine_menu.wanted.connect(self._install)
        self.engine_menu.stopping.connect(self._stop_processes)
        self.engine.received.connect(self._on_message)
        for signal in (self.engine_menu.changed, self.installer.ended):
            signal.connect(self._start_engine)
        for signal in (self.tabs.currentChanged, self.openedStateChanged, detect.running_changed):
            signal.connect(self._show_state)
        review.set_layer(results.layer)
        self._start_engine()

    def shut_down(self) -> None:
        for signal in (self.openedStateChanged, self.installer.ended, self.detect.running_changed):
            signal.disconnect()
        self.installer.cancel()
        for panel in (self.detect, self.review, self.train, self.results):
            panel.shut_down()
        self.engine.stop()

    def _is_busy(self) -> bool:
        return any((self.detect.run, self.train.run, self.results.answers.job, self.installer.part))

    def _install(self, part: Part) -> None:
        if self._is_busy():
            tell(
                self._iface, tr("Wait for the running job to end first."), Qgis.MessageLevel.Warning
            )
            return
        self._stop_processes()
        self.installer.start(part)
        self._show_state()

    def _stop_processes(self) -> None:
        self.detect.plan.stop()
        self.train.set_in_use(False)
        self.engine.stop()
        self.engine.ready = {}

    def _start_engine(self) -> None:
        if engine_python():
            self.engine.start()  # so that it is warm by the first click
        self._show_state()

    def _on_message(self, message: Message) -> None:
        if message["event"] != "ready":
            return
        self._show_state()
        if (
            has_gpu()
            and not message["can_train"]
            and not QgsSettings().value(_TOLD_OF_GPU, False, bool)
        ):
            QgsSettings().setValue(_TOLD_OF_GPU, True)
            sentence = tr(
                "This computer has a GPU. To detect on it, install PyTorch on the Train tab."
            )
            tell(self._iface, sentence, Qgis.MessageLevel.Info)

    def _show_state(self) -> None:
        page = self.tabs.currentIndex() if self.isVisible() else None
        can_detect = bool(engine_python()) and not self.installer.part
        has_torch = (
            self.engine.ready.get("can_train", True) if own_python() else Part.TRAINING.is_installed
        )
        can_train = can_detect and has_torch
        for index, part, is_there in (
            (DETECT, Part.DETECTION, can_detect),
            (TRAIN, Part.TRAINING, can_train),
        ):
            self.setups[index].offer_part(self.installer.part or part)
            self.setups[index].setVisible(not is_there)
        self.detect.setVisible(can_detect)
        self.results.setVisible(can_detect)
        self.train.setVisible(can_train)
        self.review.set_in_use(page == REVIEW and not self.detect.run)
        self.train.set_in_use(page == TRAIN and can_train)
        self.detect.show_state()


def _page(*parts: QWidget) -> QgsScrollArea:
    content, scroller = QWidget(), QgsScrollArea()
    layout = QVBoxLayout(content)
    for part in parts:
        layout.addWidget(part, stretch=int(part is parts[-1]))
    scroller.setWidget(content)
    scroller.setWidgetResizable(True)
    scroller.setVerticalOnly(True)
    scroller.setFrameShape(QFrame.Shape.NoFrame)
    return scroller

"""The dock: what to search at the top, and what was found below."""

from qgis.gui import QgisInterface, QgsDockWidget, QgsScrollArea
from qgis.PyQt.QtWidgets import QFrame, QVBoxLayout, QWidget

from ..core.engine import Engine
from .detect_panel import DetectPanel
from .results_panel import ResultsPanel


class Dock(QgsDockWidget):
    def __init__(self, title: str, iface: QgisInterface) -> None:
        super().__init__(title, iface.mainWindow())
        self.setObjectName("orientDetectDock")
        self.engine = Engine(self)
        self.results = ResultsPanel(iface, self.engine)
        self.detect = DetectPanel(iface, self.engine, lambda: self.results.layer)
        self.detect.layer_chosen.connect(self.results.show_layer)
        self.detect.running_changed.connect(self.results.answers.setDisabled)
        self.opened.connect(self.detect.show_state)

        content = QWidget()
        layout = QVBoxLayout(content)
        layout.addWidget(self.detect)
        layout.addWidget(self.results, stretch=1)
        scroller = QgsScrollArea()
        scroller.setWidget(content)
        scroller.setWidgetResizable(True)
        scroller.setVerticalOnly(True)
        scroller.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidget(scroller)
        self.engine.start()  # so that it is warm by the first click

    def shut_down(self) -> None:
        self.detect.shut_down()
        self.results.shut_down()
        self.engine.stop()

"""The dock: what to search at the top, and what was found below."""

from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtWidgets import QVBoxLayout, QWidget

from ..core.engine import Engine
from .detect_panel import DetectPanel
from .results_panel import ResultsPanel


class Dock(QgsDockWidget):
    def __init__(self, title: str, iface: QgisInterface) -> None:
        super().__init__(title, iface.mainWindow())
        self.setObjectName("orientDetectDock")
        self.engine = Engine(self)
        self.detect = DetectPanel(iface, self.engine)
        self.results = ResultsPanel(iface)
        self.detect.layer_added.connect(self.results.show_layer)

        self.setWidget(QWidget())
        layout = QVBoxLayout(self.widget())
        layout.addWidget(self.detect)
        layout.addWidget(self.results, stretch=1)
        self.engine.start()  # so that it is warm by the first click

    def shut_down(self) -> None:
        if self.detect.run:
            self.detect.run.abort()
        self.results.shut_down()
        self.engine.stop()

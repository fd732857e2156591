"""The toolbar button, menu entry and algorithms. The dock opens on the first click."""

from typing import TYPE_CHECKING

from qgis.core import QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

from .identity import ICON, TITLE
from .processing.provider import Provider

if TYPE_CHECKING:
    from .ui.dock import Dock


class OrientDetectPlugin:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self.dock: Dock | None = None
        self._provider: Provider | None = None

    def initProcessing(self) -> None:
        """``qgis_process`` calls this alone, and has no window."""
        if not self._provider:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        self.action = QAction(QIcon(str(ICON)), TITLE, self._iface.mainWindow())
        self.action.setObjectName("orientDetectAction")
        self.action.setCheckable(True)
        self.action.triggered.connect(self._show_dock)
        self._iface.addToolBarIcon(self.action)
        self._iface.addPluginToRasterMenu(TITLE, self.action)

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = None
        if not self._iface:
            return
        if self.dock:
            self.dock.shut_down()
            self._iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
            self.dock = None
        self._iface.removePluginRasterMenu(TITLE, self.action)
        self._iface.removeToolBarIcon(self.action)
        self.action.deleteLater()

    def _show_dock(self, is_shown: bool) -> None:
        if not self.dock:
            from .ui.dock import Dock

            self.dock = Dock(TITLE, self._iface)
            self.dock.visibilityChanged.connect(self.action.setChecked)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.setUserVisible(is_shown)

"""The toolbar button and menu entry. The dock and the engine start on the first click."""

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction

if TYPE_CHECKING:
    from .ui.dock import Dock

_ICON = Path(__file__).parents[1] / "resources" / "icons" / "orient_detect.svg"
_TITLE = "Orient Detect"


class OrientDetectPlugin:
    def __init__(self, iface: QgisInterface) -> None:
        self._iface = iface
        self.dock: Dock | None = None

    def initGui(self) -> None:  # noqa: N802 (QGIS's name)
        self.action = QAction(QIcon(str(_ICON)), _TITLE, self._iface.mainWindow())
        self.action.setObjectName("orientDetectAction")
        self.action.setCheckable(True)
        self.action.triggered.connect(self._show_dock)
        self._iface.addToolBarIcon(self.action)
        self._iface.addPluginToRasterMenu(_TITLE, self.action)

    def unload(self) -> None:
        if self.dock:
            self.dock.shut_down()
            self._iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
            self.dock = None
        self._iface.removePluginRasterMenu(_TITLE, self.action)
        self._iface.removeToolBarIcon(self.action)
        self.action.deleteLater()

    def _show_dock(self, is_shown: bool) -> None:
        if not self.dock:
            from .ui.dock import Dock

            self.dock = Dock(_TITLE, self._iface)
            self.dock.visibilityChanged.connect(self.action.setChecked)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        self.dock.setUserVisible(is_shown)

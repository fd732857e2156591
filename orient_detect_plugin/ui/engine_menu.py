"""The menu that looks after the engine."""

from collections.abc import Callable

from qgis.core import Qgis, QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QFileDialog, QMenu, QToolButton

from ..core.diagnostics import diagnostics
from ..core.engine import Engine
from ..core.environment import Part, own_python, private_folder, set_own_python
from ..core.errors import PluginError
from ..core.installer import remove_engine
from ..translation import tr
from .messages import confirmed, tell


class EngineMenu(QToolButton):
    stopping = pyqtSignal()  # nothing may run from the environment after this
    changed = pyqtSignal()
    wanted = pyqtSignal(object)  # a part to install

    def __init__(self, iface: QgisInterface, engine: Engine, is_busy: Callable[[], bool]) -> None:
        super().__init__(icon=QgsApplication.getThemeIcon("/mActionOptions.svg"), autoRaise=True)
        self._iface, self._engine, self._is_busy = iface, engine, is_busy
        self.setToolTip(
            tr("The engine: repair, remove, choose another Python, or copy diagnostics")
        )
        self.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(self)
        self.repair = menu.addAction(tr("Repair the Engine…"), self._repair)
        self.remove = menu.addAction(tr("Remove the Engine…"), self._remove)
        self.choose = menu.addAction(tr("Use This Python Instead…"), self._choose)
        self.private = menu.addAction(tr("Use the Private Engine"), lambda: self.use_python(""))
        menu.addSeparator()
        self.copy = menu.addAction(tr("Copy Diagnostics"), self._copy)
        menu.aboutToShow.connect(self._show_state)
        self.setMenu(menu)

    def use_python(self, path: str) -> None:
        self.stopping.emit()
        set_own_python(path)
        self.changed.emit()

    def _choose(self) -> None:
        # An environment's Python is a link, and what it points to has none of its packages.
        options = QFileDialog.Option.DontResolveSymlinks
        title = tr("Choose a Python That Has Orient Detect's Packages")
        path, _ = QFileDialog.getOpenFileName(self, title, own_python(), options=options)
        if path:
            self.use_python(path)

    def _repair(self) -> None:
        part = Part.TRAINING if Part.TRAINING.stamp.exists() else Part.DETECTION
        if self._removed(tr("Download and install the engine anew? Your models and layers stay.")):
            self.wanted.emit(part)

    def _remove(self) -> None:
        self._removed(tr("Remove the engine? Your models and layers stay."))

    def _removed(self, question: str) -> bool:
        if not confirmed(self, question):
            return False
        self.stopping.emit()
        try:
            remove_engine()
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Critical)
            return False
        finally:
            self.changed.emit()
        return True

    def _copy(self) -> None:
        QApplication.clipboard().setText(diagnostics(self._engine.ready))
        tell(self._iface, tr("The diagnostics are on the clipboard."), Qgis.MessageLevel.Success)

    def _show_state(self) -> None:
        is_idle = not self._is_busy()
        self.repair.setEnabled(is_idle and private_folder().exists() and not own_python())
        self.remove.setEnabled(is_idle and private_folder().exists())
        self.choose.setEnabled(is_idle)
        self.private.setEnabled(is_idle and bool(own_python()))

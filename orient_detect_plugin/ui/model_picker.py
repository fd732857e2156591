"""Choose a model, read its card, and import, export or remove one."""

import html
from collections.abc import Mapping
from pathlib import Path

from qgis.core import Qgis, QgsApplication
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QDir, QSignalBlocker, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QMenu, QToolButton, QVBoxLayout, QWidget

from ..core.errors import PluginError
from ..core.model_library import STARTERS, ModelLibrary
from ..translation import tr
from .card_dialog import CardDialog
from .messages import confirmed, tell
from .widgets import note, row


class ModelPicker(QWidget):
    changed = pyqtSignal()

    def __init__(
        self, iface: QgisInterface, library: ModelLibrary, others: Mapping[str, str] | None = None
    ) -> None:
        """`others` has the labels of further choices, by their keys."""
        super().__init__()
        self._iface, self._library, self._others = iface, library, others or {}
        self._wanted = ""
        self.combo, self.terms, self.menu = QComboBox(), note(), QMenu(self)
        self.combo.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self._card_action = self.menu.addAction(tr("Card…"), self._show_card)
        self.menu.addAction(tr("Import…"), self._import)
        self._own_actions = (
            self.menu.addAction(tr("Export…"), self._export),
            self.menu.addAction(tr("Remove…"), self._remove),
        )
        more = QToolButton(
            icon=QgsApplication.getThemeIcon("/mActionOptions.svg"),
            toolTip=tr("Card, import, export and remove"),
        )
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(row(self.combo, more))
        layout.addWidget(self.terms)
        self.setFocusProxy(self.combo)
        self.combo.currentIndexChanged.connect(self._show_state)
        self.combo.activated.connect(lambda: self.choose(self.model()))
        library.changed.connect(self._list)
        self._list()

    def model(self) -> str:
        return str(self.combo.currentData())

    def choose(self, model: str) -> None:
        """Now, or once it is listed."""
        self._wanted = model
        if (place := self.combo.findData(model)) >= 0:
            self.combo.setCurrentIndex(place)

    def _list(self) -> None:
        wanted = self._wanted or self.model()
        with QSignalBlocker(self.combo):
            self.combo.clear()
            for model, card in self._library.cards.items():
                is_starter = model in STARTERS
                self.combo.addItem(
                    tr("{} (included)").format(model) if is_starter else Path(model).stem, model
                )
                finds = card and tr("Finds: {}").format(", ".join(card["classes"]))
                self.combo.setItemData(
                    self.combo.count() - 1,
                    finds and f"<p>{html.escape(finds)}</p>",
                    Qt.ItemDataRole.ToolTipRole,
                )
            for key, label in self._others.items():
                self.combo.addItem(label, key)
            self.combo.setCurrentIndex(max(self.combo.findData(wanted), 0))
        self._show_state()

    def _show_state(self) -> None:
        model = self.model()
        card = self._library.cards.get(model)
        unread = tr("Non-commercial use only.") if model in STARTERS else ""
        self.terms.setText(card["terms"] if card else unread)
        self.terms.setVisible(bool(self.terms.text()))
        self._card_action.setEnabled(bool(card))
        for action in self._own_actions:
            action.setEnabled(model in self._library.cards and model not in STARTERS)
        self.changed.emit()

    def _show_card(self) -> None:
        dialog = CardDialog(self._library.cards[self.model()] or {}, self)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.show()

    def _import(self) -> None:
        path, _ = QFileDialog.getOpenFileName(
            self, tr("Import a Model"), QDir.homePath(), tr("Models (*.onnx)")
        )
        if path:
            self._library.import_file(path)

    def _export(self) -> None:
        suggestion = str(Path.home() / Path(self.model()).name)
        path, _ = QFileDialog.getSaveFileName(
            self, tr("Export the Model"), suggestion, tr("Models (*.onnx)")
        )
        try:
            if path:
                self._library.export(self.model(), Path(path))
                tell(self._iface, tr("Saved {}").format(path), Qgis.MessageLevel.Success)
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Critical)

    def _remove(self) -> None:
        try:
            if confirmed(self, tr("Remove the model {}?").format(self.combo.currentText())):
                self._library.remove(self.model())
        except PluginError as error:
            tell(self._iface, str(error), Qgis.MessageLevel.Critical)

"""Choose a starter model or a model file."""

from pathlib import Path

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QFileDialog, QHBoxLayout, QToolButton, QWidget

from ..core.engine import Message
from ..translation import tr

TERMS_ROLE = Qt.ItemDataRole.UserRole + 1

_DEFAULT_MODEL = "vodet"


class ModelPicker(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.combo = QComboBox()
        self.combo.addItem(_DEFAULT_MODEL, _DEFAULT_MODEL)
        browse = QToolButton(text="…", toolTip=tr("Open a model file"), clicked=self._browse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.combo, stretch=1)
        layout.addWidget(browse)
        self.setFocusProxy(self.combo)

    def model(self) -> str:
        return str(self.combo.currentData())

    def terms(self) -> str:
        return str(self.combo.currentData(TERMS_ROLE) or "")

    def list_starters(self, models: list[Message]) -> None:
        for model in models:
            row = self._row(model["name"], tr("{} (included)").format(model["name"]))
            finds = tr("Finds: {}").format(", ".join(model["classes"]))
            self.combo.setItemData(row, finds, Qt.ItemDataRole.ToolTipRole)
            self.combo.setItemData(row, model["terms"], TERMS_ROLE)

    def choose_file(self, path: str) -> None:
        self.combo.setCurrentIndex(self._row(path, Path(path).name))

    def _browse(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, tr("Open a Model"), "", tr("Models (*.onnx)"))
        if path:
            self.choose_file(path)

    def _row(self, model: str, label: str) -> int:
        if self.combo.findData(model) < 0:
            self.combo.addItem(label, model)
        row = int(self.combo.findData(model))
        self.combo.setItemText(row, label)
        return row

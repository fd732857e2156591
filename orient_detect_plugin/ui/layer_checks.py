"""Tick several of the project's layers."""

from collections.abc import Callable, Iterable

from qgis.core import QgsMapLayer, QgsProject
from qgis.gui import QgsCheckableComboBox
from qgis.PyQt.QtCore import QSignalBlocker, Qt


class LayerChecks(QgsCheckableComboBox):
    def __init__(self, suits: Callable[[QgsMapLayer], bool], empty: str) -> None:
        super().__init__()
        self._suits = suits
        self.setDefaultText(empty)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def layers(self) -> list[QgsMapLayer]:
        ticked = map(QgsProject.instance().mapLayer, self.checkedItemsData())
        return [layer for layer in ticked if layer is not None]

    def list_layers(self, ticked: Iterable[QgsMapLayer | None]) -> None:
        ids = {layer.id() for layer in ticked if layer is not None}
        with QSignalBlocker(self):
            self.clear()
            for layer in filter(self._suits, QgsProject.instance().layerTreeRoot().layerOrder()):
                state = Qt.CheckState.Checked if layer.id() in ids else Qt.CheckState.Unchecked
                self.addItemWithCheckState(layer.name(), state, layer.id())
        self.checkedItemsChanged.emit(self.checkedItems())

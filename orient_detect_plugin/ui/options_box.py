"""The settings that are worked out unless the user overrides them."""

from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsDoubleSpinBox
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QLineEdit

from ..core.engine import Message
from ..core.errors import PluginError
from ..translation import tr


def metres_box(unset: str, decimals: int, step: float) -> QgsDoubleSpinBox:
    """At 0 it shows `unset`."""
    box = QgsDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(0, 9999)
    box.setSingleStep(step)
    box.setSuffix(" m")
    box.setKeyboardTracking(False)
    box.setClearValue(0, unset)
    box.setMinimumWidth(9 * box.fontMetrics().averageCharWidth())
    return box


class OptionsBox(QgsCollapsibleGroupBoxBasic):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__(tr("Options"))
        self.gsd = metres_box(tr("Automatic"), decimals=3, step=0.05)
        self.gsd.setToolTip(tr("The ground pixel size to run at"))
        self.bands = QLineEdit(placeholderText=tr("Automatic"))
        self.bands.setToolTip(tr("Red, green and blue, such as 3,2,1, or one grey band"))
        self.thorough = QCheckBox(tr("Thorough"))
        self.thorough.setToolTip(tr("More accurate, and several times slower"))
        self.new_layer = QCheckBox(tr("Put the boxes in a new layer"))
        self.new_layer.setToolTip(tr("Otherwise a run extends the imagery's layer of boxes"))
        form = QFormLayout(self)
        form.addRow(tr("Pixel size"), self.gsd)
        form.addRow(tr("Bands"), self.bands)
        form.addRow(self.thorough)
        form.addRow(self.new_layer)
        self.setCollapsed(True)
        self.gsd.valueChanged.connect(self.changed)
        self.bands.textChanged.connect(self.changed)
        self.thorough.toggled.connect(self.changed)

    def settings(self) -> Message:
        bands = self.bands.text().replace(",", " ").split()
        if not all(band.isdecimal() for band in bands):
            raise PluginError(tr("Bands are numbers; give them as 3,2,1."))
        return {
            "gsd": self.gsd.value() or None,
            "bands": list(map(int, bands)) or None,
            "thorough": self.thorough.isChecked(),
        }

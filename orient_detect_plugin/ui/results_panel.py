"""The dock's lower half: the filters, counts and answers for one layer of boxes."""

from dataclasses import replace
from typing import Any

from qgis.core import QgsMapLayer, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QLocale, QSignalBlocker, Qt, pyqtBoundSignal, pyqtSignal
from qgis.PyQt.QtWidgets import QGridLayout, QGroupBox, QHBoxLayout, QLabel, QSlider

from ..core.detection_layer import is_detection_layer
from ..core.engine import Engine
from ..core.filters import LOWEST_SCORE, Filter, filter_of, holds_detections, set_filter
from ..translation import tr
from .answers_box import AnswersBox
from .count_table import CountTable
from .options_box import metres_box


class ResultsPanel(QGroupBox):
    """Shows the newest run's layer, or the layer of boxes that was last selected."""

    layer_changed = pyqtSignal()

    def __init__(self, iface: QgisInterface, engine: Engine) -> None:
        super().__init__(tr("Results"))
        self._iface = iface
        self.layer: QgsVectorLayer | None = None

        self.caption = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.slider = QSlider(Qt.Orientation.Horizontal, pageStep=5)
        self.slider.setRange(round(100 * LOWEST_SCORE), 100)
        self.slider.setToolTip(tr("Boxes that score less are not shown, counted or exported"))
        self._value = QLabel()
        self.shortest, self.longest = (metres_box(text, 1, 1) for text in (tr("min."), tr("max.")))
        self.table, self.answers = CountTable(), AnswersBox(iface, engine)
        self._lay_out()

        self.slider.valueChanged.connect(lambda percent: self._change(threshold=percent / 100))
        self.shortest.valueChanged.connect(lambda metres: self._change(min_length=metres))
        self.longest.valueChanged.connect(lambda metres: self._change(max_length=metres))
        self.table.hidden_changed.connect(lambda names: self._change(hidden_classes=names))
        iface.currentLayerChanged.connect(self.show_layer)
        QgsProject.instance().layerWillBeRemoved[str].connect(self._on_layer_removed)
        self._set_layer(None)
        self.show_layer(iface.activeLayer())
        self.show_any_layer()
        QgsProject.instance().readProject.connect(self.show_any_layer)

    def show_any_layer(self) -> None:
        """With none yet, the topmost that the dock made."""
        layers = QgsProject.instance().layerTreeRoot().layerOrder()
        if self.layer is None:
            self.show_layer(next(filter(is_detection_layer, layers), None))

    def show_layer(self, layer: QgsMapLayer | None) -> None:
        if layer is not None and holds_detections(layer) and layer is not self.layer:
            if is_detection_layer(layer) and not filter_of(layer) and not layer.isEditable():
                set_filter(layer, Filter())  # opened afresh, it shows rejected boxes too
            self._set_layer(layer)

    def shut_down(self) -> None:
        QgsProject.instance().readProject.disconnect(self.show_any_layer)
        self._iface.currentLayerChanged.disconnect(self.show_layer)
        QgsProject.instance().layerWillBeRemoved[str].disconnect(self._on_layer_removed)
        self._set_layer(None)
        if self.answers.job:
            self.answers.job.abandon()

    def _lay_out(self) -> None:
        grid = QGridLayout(self)
        grid.addWidget(self.caption, 0, 0, 1, 2)
        rows = {
            tr("Confidence"): (self.slider, self._value),
            tr("Length"): (self.shortest, self.longest),
        }
        for row, (label, widgets) in enumerate(rows.items(), start=1):
            line = QHBoxLayout()
            for widget in widgets:
                line.addWidget(widget)
            grid.addWidget(QLabel(label), row, 0)
            grid.addLayout(line, row, 1)
        grid.addWidget(self.table, 3, 0, 1, 2)
        grid.setRowStretch(3, 1)
        grid.setRowMinimumHeight(3, self.table.minimumHeight())
        grid.addWidget(self.answers, 4, 0, 1, 2)

    def _set_layer(self, layer: QgsVectorLayer | None) -> None:
        for signal, slot in self._connections():
            signal.disconnect(slot)
        self.layer = layer
        for signal, slot in self._connections():
            signal.connect(slot)
        self._show_state()
        self.table.set_layer(layer)
        self.answers.set_layer(layer)
        self.layer_changed.emit()

    def _connections(self) -> list[tuple[pyqtBoundSignal, object]]:
        layer = self.layer
        if layer is None:
            return []
        contents = (
            layer.dataChanged,
            layer.layerModified,
            layer.afterRollBack,
            layer.rendererChanged,
        )
        states = layer.nameChanged, layer.editingStarted, layer.editingStopped
        return [
            *((signal, self._show_state) for signal in (*states, layer.subsetStringChanged)),
            *(
                (signal, self.table.recount)
                for signal in (*contents, *states, layer.subsetStringChanged)
            ),
        ]

    def _filter(self) -> Filter:
        return Filter() if self.layer is None else filter_of(self.layer) or Filter(LOWEST_SCORE)

    def _show_state(self) -> None:
        layer, current = self.layer, self._filter()
        # QGIS does not change the filter of a layer in editing.
        can_filter = layer is not None and not layer.isEditable()
        if layer is None:
            self.caption.setText(tr("Zoom to the area to search, then click Detect."))
        else:
            text = "{}" if can_filter else tr("{}: stop editing to change the filters.")
            self.caption.setText(text.format(layer.name()))
        self._value.setText(QLocale().toString(float(current.threshold), "f", 2))
        for widget, value in (
            (self.slider, round(100 * current.threshold)),
            (self.shortest, current.min_length),
            (self.longest, current.max_length),
        ):
            with QSignalBlocker(widget):
                widget.setValue(value)
            widget.setEnabled(can_filter)
        self.table.set_hidden(current.hidden_classes, can_change=can_filter)

    def _change(self, **changes: Any) -> None:
        set_filter(self.layer, replace(self._filter(), **changes))

    def _on_layer_removed(self, layer_id: str) -> None:
        if self.layer is not None and self.layer.id() == layer_id:
            self._set_layer(None)

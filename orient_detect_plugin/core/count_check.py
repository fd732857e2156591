"""One check of a count: random cells that the user corrects, and the total that follows."""

from qgis.core import QgsGeometry, QgsVectorLayer
from qgis.PyQt.QtCore import QLocale, QObject, pyqtSignal

from ..translation import tr
from .call import Call
from .detection_layer import path_of
from .engine import Engine, Message
from .errors import PluginError
from .filters import Filter, filter_of
from .review import Review, marked, save_edits
from .reviewed_areas import check_all_shown
from .run_records import records_of, store_note
from .sliced import Work

CELLS_A_ROUND = 12


class CountCheck(QObject):
    cell_due = pyqtSignal(QgsGeometry)  # in the layer's CRS
    estimated = pyqtSignal(str)
    failed = pyqtSignal(str)

    def __init__(self, engine: Engine, layer: QgsVectorLayer, name: str, parent: QObject) -> None:
        self._searched = [run["area"] for run in records_of(layer) if run["is_finished"]]
        if not self._searched:
            raise PluginError(tr("There is no finished run to check; click Detect first."))
        check_all_shown(layer, [name])
        save_edits(layer)
        super().__init__(parent)
        self._layer, self.name = layer, name
        self._sample: Message = {"cells": []}
        self.checked: list[tuple[int, int, float]] = []
        self.goal = 0
        self._call = Call(engine, self)
        self._call.finished.connect(self._on_answer)
        self._call.failed.connect(self.failed)

    @property
    def has_more(self) -> bool:
        return len(self.checked) < len(self._sample["cells"])

    def start(self) -> None:
        threshold = (filter_of(self._layer) or Filter()).threshold
        run = {"boxes_file": str(path_of(self._layer)), "searched": self._searched}
        self._call.send({"command": "cells", "class": self.name, "threshold": threshold, **run})

    def another_round(self) -> None:
        self.goal = min(len(self.checked) + CELLS_A_ROUND, len(self._sample["cells"]))
        self.cell_due.emit(self._shape())

    def cell_done(self) -> Work:
        """What shows in the cell now is the truth, and the cell becomes a reviewed area."""
        cell = self._sample["cells"][len(self.checked)]
        true = yield from marked(self._layer, self._shape(), [self.name], Review())
        self.checked.append((cell["boxes"], true, cell["odds"]))
        if len(self.checked) < self.goal:
            self.cell_due.emit(self._shape())
        else:
            sample = {key: self._sample[key] for key in ("counted", "total_odds")}
            self._call.send({"command": "estimate", "checked": self.checked, **sample})

    def abandon(self) -> None:
        self._call.abandon()

    def _shape(self) -> QgsGeometry:
        return QgsGeometry.fromWkt(self._sample["cells"][len(self.checked)]["shape"])

    def _on_answer(self, answer: Message) -> None:
        if "cells" in answer:
            self._sample = answer
            self.another_round()
            return
        figures = {key: answer[key] for key in ("total", "low", "high")}
        figures |= {"counted": self._sample["counted"], "cells": len(self.checked)}
        sentence = tr(
            "{name}: about {total} on the searched ground (95% interval {low} to {high}), from "
            "{cells} random cells. The map showed {counted}."
        ).format(name=self.name, **{k: QLocale().toString(v) for k, v in figures.items()})
        store_note(self._layer, sentence)
        self.estimated.emit(sentence)

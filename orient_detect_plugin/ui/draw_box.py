"""The Review tab's classes and its Draw button."""

from qgis.gui import QgsMapTool
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QGroupBox, QVBoxLayout

from ..core.errors import PluginError
from ..core.review import save_edits
from ..translation import tr
from .box_tool import BoxTool
from .class_list import ClassList
from .keys import Keys
from .reviewer import Reviewer
from .widgets import button, note, row

_SAVE_AFTER_MS = 60_000  # saving ends what Undo can reach, so it waits for a pause


class DrawBox(QGroupBox):
    def __init__(self, reviewer: Reviewer) -> None:
        super().__init__(tr("Classes"))
        self._reviewer, canvas = reviewer, reviewer.canvas
        self.classes = classes = ClassList(reviewer)
        self.tool = tool = BoxTool(canvas, classes.current)
        self._previous_tool: QgsMapTool | None = None
        self.button = button(
            tr("Draw"), "mActionCapturePolygon", tr("Draw and edit boxes"), self._toggle
        )
        self.button.setCheckable(True)
        self.add_button = button(tr("Add"), "symbologyAdd", tr("Add a class"), classes.ask_to_add)
        self.rename_button = button(
            tr("Rename"), "mActionToggleEditing", tr("Rename the class"), classes.ask_to_rename
        )
        self._hint = note(
            tr(
                "Drag along an object, or click three corners. Click a box to move, turn or resize "
                "it; Delete removes it."
            )
        )
        layout = QVBoxLayout(self)
        layout.addWidget(classes, stretch=1)
        layout.addLayout(row(self.button, self.add_button, self.rename_button))
        layout.addWidget(self._hint)

        keys = {Qt.Key.Key_Escape: tool.let_go}
        keys |= dict.fromkeys((Qt.Key.Key_Delete, Qt.Key.Key_Backspace), tool.delete_picked)
        self._keys = Keys([canvas, classes], keys, self)
        self._pause = QTimer(self, singleShot=True, interval=_SAVE_AFTER_MS, timeout=self._save)
        canvas.mapToolSet.connect(self._show_state)
        tool.deactivated.connect(self._show_state, Qt.ConnectionType.QueuedConnection)
        classes.listed.connect(self._show_state)
        reviewer.leaving.connect(self.stop)
        self._is_watching = False
        self._show_state()

    def start(self) -> None:
        reviewer = self._reviewer
        if not self.classes.current():
            self.classes.ask_to_add()
        layer = reviewer.layer
        if layer is None or not self.classes.current():
            return
        if not (layer.isEditable() or layer.startEditing()):
            reviewer.warn(
                tr("{} is read-only; copy it to a folder you can write to.").format(layer.name())
            )
            return
        reviewer.iface.setActiveLayer(layer)  # QGIS's Undo acts on the active layer
        if not self._is_watching:
            layer.editCommandEnded.connect(self._pause.start)
            layer.editingStopped.connect(self.stop)
            self._is_watching = True
        if not self.tool.isActive():
            self._previous_tool = reviewer.canvas.mapTool()
            self.tool.use_on(layer)
        reviewer.canvas.setFocus()

    def stop(self) -> None:
        """Saves the edits and leaves editing, so that the filters work again."""
        canvas, layer = self._reviewer.canvas, self._reviewer.layer
        if self.tool.isActive():
            canvas.unsetMapTool(self.tool)
            if self._previous_tool:
                canvas.setMapTool(self._previous_tool)
        if self._is_watching and layer is not None:
            layer.editCommandEnded.disconnect(self._pause.start)
            layer.editingStopped.disconnect(self.stop)
            self._is_watching = False
            self._save()
            if layer.isEditable() and not layer.isModified():
                layer.rollBack()
        self._show_state()

    def shut_down(self) -> None:
        self.stop()
        self._reviewer.canvas.mapToolSet.disconnect(self._show_state)
        self.tool.handles.remove()
        self.tool.deleteLater()

    def _toggle(self) -> None:
        (self.stop if self.tool.isActive() else self.start)()
        self._show_state()

    def _save(self) -> None:
        self._pause.stop()
        try:
            save_edits(self._reviewer.layer)
        except PluginError as error:
            self._reviewer.warn(str(error))

    def _show_state(self) -> None:
        is_drawing = self.tool.isActive()
        self.button.setChecked(is_drawing)
        self._hint.setVisible(is_drawing)
        self._keys.set_active(is_drawing)
        self.rename_button.setEnabled(bool(self.classes.current()))

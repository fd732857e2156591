"""Single keys that work while a tool of ours is in use, and leave QGIS's shortcuts alone after."""

from collections.abc import Callable, Mapping, Sequence

from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QWidget

_CHORDS = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)


class Keys(QObject):
    def __init__(
        self,
        widgets: Sequence[QWidget],
        actions: Mapping[int, Callable[[], object]],
        parent: QObject,
    ) -> None:
        super().__init__(parent)
        self._widgets, self._actions = widgets, actions

    def set_active(self, is_active: bool) -> None:
        for widget in self._widgets:
            (widget.installEventFilter if is_active else widget.removeEventFilter)(self)

    def eventFilter(self, _widget: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() == QEvent.Type.KeyRelease:
            return False
        if event.key() not in self._actions or event.modifiers() & _CHORDS:
            return False
        event.accept()
        # A key that is held down must not review boxes that nobody has seen.
        if event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat():
            self._actions[event.key()]()
        return True

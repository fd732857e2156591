"""Small widgets that several panels build in the same way."""

from collections.abc import Callable

from qgis.core import Qgis, QgsApplication
from qgis.gui import QgsMapCanvas, QgsRubberBand
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtWidgets import QHBoxLayout, QLabel, QPushButton, QSizePolicy, QWidget


def button(text: str, icon: str, tip: str, action: Callable[[], object]) -> QPushButton:
    """With one of QGIS's own icons. A click leaves the keyboard with the map."""
    made = QPushButton(QgsApplication.getThemeIcon(f"/{icon}.svg"), text, toolTip=tip)
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: action())
    return made


def note(text: str = "") -> QLabel:
    """Plain text, as it can hold a user's names."""
    return QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.PlainText)


def row(*widgets: QWidget) -> QHBoxLayout:
    line = QHBoxLayout()
    line.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        line.addWidget(widget)
    return line


def fill_free_height(view: QWidget, lines: int) -> None:
    """A list would ask for so much that a small screen had to scroll."""
    view.setMinimumHeight(lines * view.fontMetrics().height())
    view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)


def outline(canvas: QgsMapCanvas, style: Qt.PenStyle = Qt.PenStyle.DashLine) -> QgsRubberBand:
    """White on black, so that it shows on any ground."""
    band = QgsRubberBand(canvas, Qgis.GeometryType.Polygon)
    band.setStrokeColor(QColor("white"))
    band.setSecondaryStrokeColor(QColor("black"))
    band.setFillColor(QColor(0, 0, 0, 0))
    band.setLineStyle(style)
    band.setWidth(2)
    return band

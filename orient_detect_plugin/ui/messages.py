"""Sentences in QGIS's message bar, and questions."""

import html

from qgis.core import Qgis
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QMessageBox, QWidget


def tell(iface: QgisInterface, sentence: str, level: Qgis.MessageLevel) -> None:
    """The bar shows HTML, and a sentence can hold the name of a user's file."""
    iface.messageBar().pushMessage("Orient Detect", html.escape(sentence, quote=False), level)


def confirmed(parent: QWidget, question: str) -> bool:
    answers = QMessageBox.StandardButton
    box = QMessageBox(
        QMessageBox.Icon.Question, "Orient Detect", question, answers.Yes | answers.No, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(answers.No)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return bool(box.exec() == answers.Yes)

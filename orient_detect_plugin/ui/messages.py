"""Sentences in QGIS's message bar."""

import html

from qgis.core import Qgis
from qgis.gui import QgisInterface


def tell(iface: QgisInterface, sentence: str, level: Qgis.MessageLevel) -> None:
    """The bar shows HTML, and a sentence can hold the name of a user's file."""
    iface.messageBar().pushMessage("Orient Detect", html.escape(sentence), level)

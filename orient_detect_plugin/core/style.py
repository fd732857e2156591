"""Colour boxes by class."""

from collections.abc import Mapping

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsRendererCategory,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..translation import tr

# Bright enough for water, asphalt and grass. A class's place in its model picks its colour.
_COLOURS = (
    *("#ffab91", "#b388ff", "#f8bbd0", "#c6ff00", "#ff9100"),
    *("#ff80ab", "#00e5ff", "#ff1744", "#84ffff", "#ffea00"),
    *("#ff2bf1", "#b9f6ca", "#00e676", "#448aff", "#ffe0b2"),
)


def start_style(layer: QgsVectorLayer) -> None:
    """A class that the user types in later must not vanish, so one category takes all others."""
    others = QgsRendererCategory(None, _symbol("#ffffff"), tr("other"))
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", [others]))


def add_to_legend(layer: QgsVectorLayer, colours: Mapping[str, int]) -> None:
    """`colours` has each class's place in the palette. A style of the user's is left alone."""
    renderer = layer.renderer()
    if not isinstance(renderer, QgsCategorizedSymbolRenderer):
        return
    new = [name for name in sorted(colours) if renderer.categoryIndexForValue(name) < 0]
    if new:
        renderer = renderer.clone()
        for name in new:
            colour = _COLOURS[colours[name] % len(_COLOURS)]
            renderer.addCategory(QgsRendererCategory(name, _symbol(colour), name))
            last = len(renderer.categories()) - 1
            renderer.moveCategory(last, max(last - 1, 0))
        layer.setRenderer(renderer)


def rename_in_legend(layer: QgsVectorLayer, old: str, new: str) -> None:
    """Where `new` is there already, the two classes become one."""
    if isinstance(layer.renderer(), QgsCategorizedSymbolRenderer):
        renderer = layer.renderer().clone()
        place = renderer.categoryIndexForValue(old)
        if renderer.categoryIndexForValue(new) >= 0:
            renderer.deleteCategory(place)
        else:
            renderer.updateCategoryValue(place, new)
            renderer.updateCategoryLabel(place, new)
        layer.setRenderer(renderer)


def style_reviewed_areas(layer: QgsVectorLayer) -> None:
    look = {"outline_color": "#69f0ae", "outline_width": "0.6", "outline_style": "dash"}
    layer.renderer().setSymbol(QgsFillSymbol.createSimple({"color": "105,240,174,30", **look}))


def colour_of(layer: QgsVectorLayer, name: str) -> QColor | None:
    renderer = layer.renderer()
    if isinstance(renderer, QgsCategorizedSymbolRenderer):
        for category in renderer.categories():
            if category.value() == name:
                return QColor(category.symbol().color().rgb())
    return None


def _symbol(colour: str) -> QgsFillSymbol:
    """An outline alone, so that a harbour's box does not tint the boats in it."""
    outline = {"outline_color": colour, "outline_width": "0.35", "joinstyle": "miter"}
    return QgsFillSymbol.createSimple({"color": colour, "style": "no", **outline})

"""Colour boxes by class."""

from collections.abc import Iterable, Sequence

from qgis.core import (
    Qgis,
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsProperty,
    QgsRendererCategory,
    QgsSimpleLineSymbolLayer,
    QgsSingleSymbolRenderer,
    QgsSymbolLayer,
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
_OWN_COLOURS = ("#ff1744", "#76ff03", "#2979ff", "#1de9b6", "#ff6d00")
_THICK_IF_REVIEWED = "CASE WHEN \"status\" = 'detected' THEN 0.3 ELSE 0.6 END"


def start_style(layer: QgsVectorLayer) -> None:
    """A class that the user types in later must not vanish, so one category takes all others."""
    others = QgsRendererCategory(None, _symbol("#ffffff"), tr("other"))
    layer.setRenderer(QgsCategorizedSymbolRenderer("class", [others]))
    keep_selection_clear(layer)


def keep_selection_clear(layer: QgsVectorLayer) -> None:
    """QGIS's yellow fill would hide the very object that is to be judged."""
    selection, modes = layer.selectionProperties(), Qgis.SelectionRenderingMode
    if selection.selectionRenderingMode() == modes.Default:
        symbol = QgsFillSymbol([_line("#000000", 1.3), _line("#ffffff", 0.7)])
        selection.setSelectionSymbol(symbol)
        selection.setSelectionRenderingMode(modes.CustomSymbol)


def add_to_legend(layer: QgsVectorLayer, names: Iterable[str], of_model: Sequence[str]) -> None:
    """A model's class has the same colour in every layer. A style of the user's is left alone."""
    renderer = layer.renderer()
    if not isinstance(renderer, QgsCategorizedSymbolRenderer):
        return
    new = [name for name in names if renderer.categoryIndexForValue(name) < 0]
    if new:
        for name in new:
            used = [category.symbol().color().name() for category in renderer.categories()]
            colour = min(_OWN_COLOURS, key=used.count)
            if name in of_model:
                colour = _COLOURS[of_model.index(name) % len(_COLOURS)]
            renderer.addCategory(QgsRendererCategory(name, _symbol(colour), name))
            last = len(renderer.categories()) - 1
            renderer.moveCategory(last, max(last - 1, 0))
        _announce_legend(layer)


def rename_in_legend(layer: QgsVectorLayer, old: str, new: str) -> None:
    """Where `new` is there already, the two classes become one."""
    renderer = layer.renderer()
    if isinstance(renderer, QgsCategorizedSymbolRenderer):
        place = renderer.categoryIndexForValue(old)
        if renderer.categoryIndexForValue(new) >= 0:
            renderer.deleteCategory(place)
        else:
            renderer.updateCategoryValue(place, new)
            renderer.updateCategoryLabel(place, new)
        _announce_legend(layer)


def _announce_legend(layer: QgsVectorLayer) -> None:
    """The renderer is changed in place. Handed a clone, QGIS would later delete it unknown to PyQt,
    which would then take any renderer at the same address, on any layer, for a categorised one.
    """
    layer.rendererChanged.emit()
    layer.emitStyleChanged()


def style_reviewed_areas(layer: QgsVectorLayer) -> None:
    look = {"outline_color": "#69f0ae", "outline_width": "0.6", "outline_style": "dash"}
    symbol = QgsFillSymbol.createSimple({"color": "105,240,174,14", **look})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def colour_of(layer: QgsVectorLayer, name: str) -> QColor | None:
    renderer = layer.renderer()
    if isinstance(renderer, QgsCategorizedSymbolRenderer):
        for category in renderer.categories():
            if category.value() == name:
                return QColor(category.symbol().color().rgb())
    return None


def _symbol(colour: str) -> QgsFillSymbol:
    """An outline alone, so that a harbour's box does not tint the boats in it."""
    line = _line(colour, 0.3)
    width = QgsProperty.fromExpression(_THICK_IF_REVIEWED)
    line.setDataDefinedProperty(QgsSymbolLayer.Property.StrokeWidth, width)
    return QgsFillSymbol([line])


def _line(colour: str, millimetres: float) -> QgsSimpleLineSymbolLayer:
    return QgsSimpleLineSymbolLayer(QColor(colour), millimetres)

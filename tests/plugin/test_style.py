"""The legend of a layer of boxes."""

import gc

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsLayerTree,
    QgsLayerTreeModel,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt

from orient_detect_plugin.core.style import add_to_legend, rename_in_legend, start_style


def styled_layer():
    layer = QgsVectorLayer("Polygon?field=class:string", "boxes", "memory")
    start_style(layer)
    return layer


def test_the_layers_panel_follows_new_and_renamed_classes(qgis_app):
    layer, tree = styled_layer(), QgsLayerTree()
    node, panel = tree.addLayer(layer), QgsLayerTreeModel(tree)

    def legend():
        return [row.data(Qt.ItemDataRole.DisplayRole) for row in panel.layerLegendNodes(node)]

    assert legend() == ["other"]
    add_to_legend(layer, ["ship", "kayak", "canoe"], ["ship"])
    assert legend() == ["ship", "kayak", "canoe", "other"]
    rename_in_legend(layer, "ship", "boat")
    rename_in_legend(layer, "canoe", "kayak")
    assert legend() == ["boat", "kayak", "other"]


def test_no_deleted_renderer_stays_known_to_python(qgis_app):
    def known():
        gc.collect()
        renderers = (o for o in gc.get_objects() if type(o) is QgsCategorizedSymbolRenderer)
        return sum(not sip.isdeleted(renderer) for renderer in renderers)

    layer = styled_layer()
    before = known()
    for name in "abcdefgh":
        add_to_legend(layer, [name], [])
        rename_in_legend(layer, name, name.upper())
    assert known() == before

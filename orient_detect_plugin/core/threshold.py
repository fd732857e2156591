"""The one rule for which boxes count.

It is the layer's own filter, so the map, the attribute table, the counts, the export and any
Processing tool all see the same boxes.
"""

import re

from qgis.core import QgsMapLayer, QgsVectorLayer

LOWEST_SCORE = 0.2  # boxes are stored down to this, so the slider needs no new run
DEFAULT_THRESHOLD = 0.5

_RULE = """("status" IN ('accepted', 'drawn') OR "status" = 'detected' AND "score" >= {})"""
_ANY_RULE = re.compile(re.escape(_RULE).replace(re.escape("{}"), r"(\d(?:\.\d+)?)"))


def holds_detections(layer: QgsMapLayer | None) -> bool:
    if layer is None or not isinstance(layer, QgsVectorLayer):
        return False
    return {"class", "score", "status"} <= set(layer.fields().names())


def threshold_of(layer: QgsVectorLayer) -> float:
    found = _ANY_RULE.search(layer.subsetString())
    return float(found[1]) if found else LOWEST_SCORE


def set_threshold(layer: QgsVectorLayer, threshold: float) -> None:
    """Whatever the user has added to the filter stays."""
    rule, old = _RULE.format(f"{threshold:.2f}"), layer.subsetString()
    if _ANY_RULE.search(old):
        layer.setSubsetString(_ANY_RULE.sub(rule, old))
    else:
        layer.setSubsetString(f"{rule} AND ({old})" if old else rule)

"""Which of a layer's boxes count.

The rule is the layer's own filter, so the map, the attribute table, the counts, the exports and any
Processing tool all see the same boxes.
"""

import json
from dataclasses import asdict, dataclass, field

from qgis.core import QgsMapLayer, QgsVectorLayer

LOWEST_SCORE = 0.2  # boxes are stored down to this, so the slider needs no new run

_PROPERTY = "orient_detect/filter"


@dataclass(frozen=True)
class Filter:
    threshold: float = 0.5
    hidden_classes: list[str] = field(default_factory=list)
    min_length: float = 0
    max_length: float = 0  # 0 is no limit

    def clause(self) -> str:
        is_sure = f'"score" >= {self.threshold:.2f}'
        parts = [f"""("status" IN ('accepted', 'drawn') OR "status" = 'detected' AND {is_sure})"""]
        if self.hidden_classes:
            # SQL doubles a quote. QGIS's own quoting also doubles backslashes, which SQL does not.
            names = ", ".join("'" + name.replace("'", "''") + "'" for name in self.hidden_classes)
            parts.append(f'("class" IS NULL OR "class" NOT IN ({names}))')
        if self.min_length:
            parts.append(f'"length_m" >= {self.min_length}')
        if self.max_length:
            parts.append(f'"length_m" <= {self.max_length}')
        return " AND ".join(parts)


def holds_detections(layer: QgsMapLayer | None) -> bool:
    if layer is None or not isinstance(layer, QgsVectorLayer):
        return False
    return {"class", "score", "length_m", "width_m", "bearing", "status"} <= set(
        layer.fields().names()
    )


def filter_of(layer: QgsVectorLayer) -> Filter | None:
    """None if the layer has never had one, or the user has taken it out."""
    current = Filter(**json.loads(layer.customProperty(_PROPERTY, "{}")))
    return current if current.clause() in layer.subsetString() else None


def set_filter(layer: QgsVectorLayer, wanted: Filter) -> None:
    """Whatever the user has added to the layer's filter stays."""
    current, subset = filter_of(layer), layer.subsetString()
    if current:
        subset = subset.replace(current.clause(), wanted.clause(), 1)
    else:
        subset = f"{wanted.clause()} AND ({subset})" if subset else wanted.clause()
    layer.setCustomProperty(_PROPERTY, json.dumps(asdict(wanted)))
    layer.setSubsetString(subset)

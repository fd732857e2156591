"""Each run's model, source, area and settings, kept in the history of the layer's metadata."""

import json
from datetime import UTC, datetime

from qgis.core import QgsGeometry, QgsVectorLayer

from .engine import Message

_START = '{"time"'


def records_of(layer: QgsVectorLayer) -> list[Message]:
    return [json.loads(item) for item in layer.metadata().history() if item.startswith(_START)]


def source_of(layer: QgsVectorLayer) -> str:
    runs = records_of(layer)
    return str(runs[-1]["source"] if runs else layer.metadata().title())


def store_record(layer: QgsVectorLayer, record: Message, *, is_finished: bool) -> None:
    """A run is stored as unfinished when it starts, so that a crash leaves it so."""
    metadata, started = layer.metadata(), json.dumps({**record, "is_finished": False})
    others = [item for item in metadata.history() if item != started]
    metadata.setHistory([*others, json.dumps({**record, "is_finished": is_finished})])
    layer.setMetadata(metadata)
    layer.saveDefaultMetadata()


def store_note(layer: QgsVectorLayer, sentence: str) -> None:
    metadata = layer.metadata()
    metadata.addHistoryItem(f"{datetime.now(UTC).isoformat(timespec='seconds')} {sentence}")
    layer.setMetadata(metadata)
    layer.saveDefaultMetadata()


def has_unfinished_ground(layer: QgsVectorLayer) -> bool:
    """Whether a run stopped early on ground that no other run has covered."""
    records = records_of(layer)
    done, undone = (
        [QgsGeometry.fromWkt(each["area"]) for each in records if each["is_finished"] == state]
        for state in (True, False)
    )
    covered = QgsGeometry.unaryUnion(done)
    return any(not done or area.difference(covered).area() > 1e-4 * area.area() for area in undone)

"""Read a user's layer of labels and its reviewed areas, and note what cannot be used."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas
import pyogrio
import shapely
from geopandas import GeoDataFrame
from pyogrio.errors import DataLayerError, DataSourceError

from orient_detect.class_names import class_name, class_set
from orient_detect.errors import LabelError
from orient_detect.settings import DEFAULT_CONFIDENCE

_BOXES_TABLE, _AREAS_TABLE = "detections", "reviewed_areas"  # in the dock's GeoPackage
_MOST_FEATURES = 5_000_000
_IDS_NAMED = 8


class Skipped:
    """The features that are left out, by the reason."""

    def __init__(self) -> None:
        self._ids: dict[tuple[str, str], set[int]] = defaultdict(set)

    def note(self, layer: str, reason: str, ids: Iterable[int]) -> None:
        for each in ids:
            self._ids[layer, reason].add(int(each))

    def sentences(self) -> list[str]:
        lines = []
        for (layer, reason), ids in self._ids.items():
            named = ", ".join(map(str, sorted(ids)[:_IDS_NAMED])) + ", …" * (len(ids) > _IDS_NAMED)
            lines.append(f"{len(ids)} in {layer}: {reason} (id {named})")
        return lines


@dataclass(frozen=True)
class LabelLayer:
    path: Path
    areas: str | None = None  # a file or "all"; None for those that the dock stored with the labels
    class_field: str = "class"
    name: str = ""
    raster: int | None = None  # the one raster that it was drawn on, if that is known
    id_field: str | None = None  # where `path` is a copy, whose features are numbered anew

    @property
    def title(self) -> str:
        return self.name or self.path.name

    def reviewed_areas(self) -> GeoDataFrame | None:
        """With `classes` (a set, or None for those of the labels) and `source`. None is all."""
        if self.areas == "all":
            return None
        if self.areas:
            table = _read(Path(self.areas), _AREAS_TABLE)
        elif _AREAS_TABLE in _tables_in(self.path):
            table = _read(self.path, _AREAS_TABLE)
        else:
            table = GeoDataFrame(geometry=[])
        shapes = table.geometry.force_2d().make_valid(method="structure", keep_collapsed=False)
        if self.areas and not table.empty and not shapely.area(shapes.to_numpy()).any():
            raise LabelError(f"{self.areas} holds no polygons; give a polygon layer, or 'all'.")
        classes = [class_set(text) or None for text in _column(table, "classes")]
        columns = {"classes": classes, "source": _column(table, "source").to_numpy()}
        return GeoDataFrame(columns, geometry=shapes, index=table.index)[shapes.notna()]

    def boxes(self, skipped: Skipped) -> GeoDataFrame:
        """One row for each part of a feature, by its id, with `name`, `status` and `source`.

        A status is ``label``, ``rejected`` or ``shown``, which is a detection that counts.
        """
        table = _read(self.path, _BOXES_TABLE)
        if self.class_field.casefold() not in table.columns.str.casefold():
            fields = ", ".join(map(str, table.columns.drop(table.geometry.name))) or "none"
            raise LabelError(
                f"{self.title} has no field named {self.class_field}; "
                f"choose the one that holds the classes. Its fields: {fields}."
            )
        if self.id_field:
            table = table.set_index(self.id_field)
        status = _column(table, "status").map(class_name)
        score = pandas.to_numeric(_column(table, "score"), errors="coerce")
        is_detected = status.isin(["detected", "replaced"])
        columns = {
            "name": _column(table, self.class_field).map(class_name),
            "status": status.where(status == "rejected", "label").mask(is_detected, "shown"),
            "source": _column(table, "source"),
        }
        boxes = GeoDataFrame(columns, geometry=table.geometry)
        boxes = boxes[~(is_detected & (score < DEFAULT_CONFIDENCE))]
        # The hull is the same for a polygon that crosses itself, so that needs no mending.
        parts = boxes.explode(index_parts=False)
        parts = parts.set_geometry(parts.geometry.force_2d().convex_hull)
        parts = parts[shapely.area(parts.geometry.to_numpy()) > 0]
        skipped.note(self.title, "empty or not a polygon", boxes.index.difference(parts.index))
        skipped.note(self.title, "no class", parts.index[parts["name"] == ""])
        return parts


def _column(table: GeoDataFrame, name: str) -> Any:
    """A Shapefile's field names are often in capitals. A missing field is empty."""
    matches = table.columns[table.columns.str.casefold() == name.casefold()]
    return table[matches[0]].astype(object) if len(matches) else pandas.Series(None, table.index)


def _tables_in(path: Path) -> list[str]:
    try:
        return [name for name, kind in pyogrio.list_layers(path) if kind]
    except DataSourceError as error:
        raise LabelError(f"{path} is not a vector layer; give a layer of polygons.") from error


def _read(path: Path, usual_table: str) -> GeoDataFrame:
    tables = _tables_in(path)
    if len(tables) != 1 and usual_table not in tables:
        raise LabelError(f"{path} has {len(tables)} layers with shapes; save one on its own.")
    layer = usual_table if usual_table in tables else tables[0]
    if pyogrio.read_info(path, layer)["features"] > _MOST_FEATURES:
        raise LabelError(f"{path} has over {_MOST_FEATURES:,} features; give a part of them.")
    try:
        return pyogrio.read_dataframe(path, layer, fid_as_index=True, on_invalid="fix")
    except DataLayerError as error:
        raise LabelError(f"{path} is damaged; save it again.") from error

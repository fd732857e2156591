"""Write findings as a GeoPackage, a Shapefile or DOTA Task 1 files: whole, or not at all."""

import warnings
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .errors import OutputError
from .raster.inputs import public_name
from .survey import Finding
from .whole_file import check_output, staged

_VECTOR_OPTIONS: dict[str, dict[str, Any]] = {
    ".gpkg": {"driver": "GPKG"},
    ".shp": {
        "driver": "ESRI Shapefile",
        "encoding": "UTF-8",
        "layer_options": {"2GB_LIMIT": "YES"},
    },
}
# Left from an older Shapefile, these would misplace the new one or hide its features.
_STALE_SIDECARS = (".prj", ".qpj", ".qix", ".sbn", ".sbx")


def check_vector_output(path: Path, *, overwrite: bool) -> None:
    if path.suffix not in _VECTOR_OPTIONS:
        raise OutputError(
            f"The format of {path} is unknown; end it with {' or '.join(_VECTOR_OPTIONS)}, "
            "or add --format dota."
        )
    check_output(path, overwrite=overwrite)
    if path.is_dir():
        raise OutputError(f"{path} is a folder; choose another name.")
    if path.with_name(f"{path.name}-wal").exists():
        raise OutputError(f"{path} is open in another program; close it or choose another name.")


def write_vector(findings: Sequence[Finding], path: Path) -> None:
    from pyogrio.errors import DataLayerError, DataSourceError

    from .table import as_table  # geopandas takes a while to import, and DOTA files do without

    table = as_table(findings)
    with staged(path.parent) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        try:
            table.to_file(
                scratch / path.name, geometry_type="Polygon", **_VECTOR_OPTIONS[path.suffix]
            )
        except (DataLayerError, DataSourceError) as error:
            raise OutputError(
                f"{path} could not be written, as the disk is full or a Shapefile would pass 2 GB; "
                "free some space or write a GeoPackage."
            ) from error
        for suffix in _STALE_SIDECARS if path.suffix == ".shp" else ():
            path.with_suffix(suffix).unlink(missing_ok=True)


def check_dota_output(folder: Path, rasters: Sequence[str], *, overwrite: bool) -> None:
    if folder.is_file():
        raise OutputError(
            f"{folder} is a file, and DOTA results need a folder; choose another name."
        )
    check_output(folder, overwrite=overwrite or not any(folder.glob("Task1_*.txt")))
    name, count = Counter(_image_name(public_name(r)) for r in rasters).most_common(1)[0]
    if count > 1:
        raise OutputError(f"DOTA files cannot tell {count} images named {name} apart; rename them.")


def write_dota(findings: Sequence[Finding], classes: Sequence[str], folder: Path) -> None:
    """The findings' corners must be in pixels."""
    with staged(folder.parent) as scratch:
        (scratch / folder.name).mkdir()
        with ExitStack() as stack:
            paths = {name: scratch / folder.name / f"Task1_{_word(name)}.txt" for name in classes}
            files = {
                n: stack.enter_context(p.open("w", encoding="utf-8")) for n, p in paths.items()
            }
            for source, (corners, fields), _ in findings:
                image = _image_name(source)
                points = corners.reshape(-1, 8).round(2).tolist()
                for name, score, row in zip(fields["class"], fields["score"], points, strict=True):
                    print(image, score, *row, file=files[name])
        for old in folder.glob("Task1_*.txt"):
            old.unlink()


def _image_name(source: str) -> str:
    return _word(Path(source).stem)


def _word(text: str) -> str:
    """DOTA's columns are separated by spaces, and a class is part of a file's name."""
    return "".join("_" if char.isspace() or char in '/\\:*?"<>|' else char for char in text)

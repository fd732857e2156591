"""The options that name labels, for ``train`` and ``evaluate``."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..errors import SettingError
from . import options

if TYPE_CHECKING:
    from orient_detect_training.sources import Labels

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = [
    click.option("--data", type=options.EXISTING, help="A DOTA, HRSC2016, DIOR-R or YOLO-OBB set."),
    click.option("--raster", multiple=True, metavar="FILE", help="Imagery; may be repeated."),
    click.option(
        "--labels", multiple=True, type=options.EXISTING, help="Polygons; may be repeated."
    ),
    click.option(
        "--areas",
        metavar="FILE|all",
        help="Where every object is labelled. The default is what was marked in the dock.",
    ),
    click.option("--class-field", default="class", help="The labels' field that holds the class."),
    options.bands,
]


def label_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


@contextmanager
def chosen_labels(choices: dict[str, Any]) -> Iterator["Labels"]:
    """Takes its options out of `choices`."""
    data, val, pixel_sizes = (choices.pop(key, None) for key in ("data", "val", "pixel_sizes"))
    on_map = [choices.pop(key) for key in ("raster", "labels", "areas", "class_field", "bands")]
    if data and not any(on_map[:3]):
        from orient_detect_training.sources import DatasetFolder

        yield DatasetFolder(data, val, pixel_sizes)
    elif all(on_map[:2]) and not (data or val or pixel_sizes):
        with ExitStack() as stack:
            yield _map_labels(stack, *on_map)
    else:
        raise SettingError("Give either --data and its options, or --raster with --labels.")


def _map_labels(
    stack: ExitStack,
    rasters: Sequence[str],
    paths: Sequence[Path],
    areas: str | None,
    class_field: str,
    bands: Sequence[int] | None,
) -> "Labels":
    from orient_detect_training.mapped.layers import LabelLayer
    from orient_detect_training.mapped.lesson import MapLabels

    from ..raster.file_picture import FilePicture
    from ..raster.inputs import listed_rasters

    if areas not in (None, "all") and not Path(areas or "").exists():
        raise SettingError(f"{areas} was not found; give a polygon layer of areas, or 'all'.")
    pictures = [
        stack.enter_context(closing(FilePicture(r, bands))) for r in listed_rasters(rasters)
    ]
    layers = [LabelLayer(path, areas, class_field) for path in paths]
    return MapLabels(lambda _gsd: pictures, layers)

"""Options that several subcommands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import click

from ..errors import ModelError
from ..settings import DEFAULT_MODEL

T = TypeVar("T")

EXISTING = click.Path(exists=True, path_type=Path)


def listed(kind: Callable[[str], T]) -> Callable[[str], list[T]]:
    """An option's type, for values with commas between them."""

    def parse(text: str) -> list[T]:
        try:
            return [kind(value) for value in text.split(",") if value.strip()]
        except ValueError:
            raise ValueError(f"{text!r} is not a list of numbers with commas between.") from None

    return parse


@contextmanager
def training_packages() -> Iterator[None]:
    """Around the imports that need the optional packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModelError(f"This needs {error.name}; install orient-detect[train].") from error


bands = click.option(
    "--bands", type=listed(int), metavar="3,2,1", help="Red, green and blue, or one band."
)
report = click.option("--report", type=Path, metavar="FILE", help="Also write an HTML report.")
model = click.option("--model", default=DEFAULT_MODEL, help="vodet, mgar or a model file.")
device = click.option("--device", default="auto", help="auto, cpu, cuda or mps.")
scales = click.option(
    "--scales",
    type=listed(float),
    default="1",
    metavar="0.5,1,1.5",
    help="Search at each of these enlargements, and merge the boxes.",
)
thorough = click.option(
    "--thorough", is_flag=True, help="Look at each tile four times: more accurate, and slower."
)
overwrite = click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")

"""The ``orient-detect`` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
from typing import Any

import click

from ..errors import OrientDetectError
from .count import count
from .detect import detect
from .evaluate import evaluate
from .info import info
from .train import train


class _PlainErrors(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OrientDetectError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_PlainErrors, commands=[detect, count, train, evaluate, info])
@click.version_option(package_name="orient-detect")
def main() -> None:
    """Find oriented objects in aerial imagery."""
    atexit.register(gc.freeze)  # the last collection would take a quarter of a second

"""``orient-detect info``."""

import click

from ..settings import DEFAULT_MODEL


@click.command()
@click.argument("model", default=DEFAULT_MODEL)
def info(model: str) -> None:
    """Print a model's card as JSON."""
    from ..model_file import open_model

    click.echo(open_model(model).card.to_json())

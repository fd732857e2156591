"""Write the mean of a model's weights and its parent's, with thresholds set anew.

Where more training has stopped gaining, the mean keeps some of what each does better. It needs
orient-detect[train].
"""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from orient_detect.model_file import open_model
from orient_detect.networks.weights import load_detector
from orient_detect.whole_file import check_output
from orient_detect_training.sources import DatasetFolder

from .calibrated_model import write_calibrated


@click.command(help=__doc__)
@click.argument("parent_path", metavar="PARENT")
@click.argument("child_path", metavar="MODEL")
@click.option("--data", required=True, type=Path, help="The dataset that both learned from.")
@click.option("--pixel-sizes", type=Path, help="As for train.")
@click.option("-o", "--output", required=True, type=Path)
@click.option("--overwrite", is_flag=True)
def main(
    parent_path: str,
    child_path: str,
    data: Path,
    pixel_sizes: Path | None,
    output: Path,
    *,
    overwrite: bool,
) -> None:
    check_output(output, overwrite=overwrite)
    parent, child = open_model(parent_path), open_model(child_path)
    if child.card.training.get("before") != parent.card.training:
        raise click.UsageError(f"{child_path} was not trained from {parent_path}.")
    network, older = load_detector(child), load_detector(parent).state_dict()
    network.load_state_dict({key: (w + older[key]) / 2 for key, w in network.state_dict().items()})
    training = child.card.training | {"averaged_with_parent": True}
    card = replace(child.card, name=output.stem, training=training)
    with TemporaryDirectory() as scratch:
        split = DatasetFolder(data, None, pixel_sizes).for_training(card, 0, Path(scratch))
    write_calibrated(network, card, split, parent, output)


if __name__ == "__main__":
    main()

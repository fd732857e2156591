"""What a few minutes of fine-tuning gain, and what they cost the starter's own classes."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from orient_detect import detect
from orient_detect.cli import main as command_line
from orient_detect.model_file import open_model
from orient_detect.raster.own_pixels import own_pixels
from orient_detect.settings import Settings
from orient_detect_training.datasets import read_dataset
from orient_detect_training.scoring import score_dataset

from .invariance import share_found
from .support.timing import print_row

_CORE = ("ship", "plane", "storage-tank", "small-vehicle", "large-vehicle")


def ap50(model: str, data: Path, classes: tuple[str, ...] = ()) -> str:
    dataset = read_dataset(data, for_training=False)
    rows = score_dataset(open_model(model), dataset, Settings(), open_image=own_pixels)[1][
        "classes"
    ]
    return f"{np.mean([rows[name]['ap50'] for name in classes or rows]):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--new", type=Path, required=True, help="new classes, in train/ and val/")
    parser.add_argument("--marina", type=Path, required=True, help="a raster with many boats")
    parser.add_argument("--dota", type=Path, required=True, help="DOTA's validation images")
    parser.add_argument("--model", default="vodet")
    options = parser.parse_args()
    boats = detect(options.marina, model=options.model, classes="ship")
    print_row("training", "new AP50", "boats kept", "boats added", "core AP50", is_heading=True)
    print_row("none", "", len(boats), "", ap50(options.model, options.dota, _CORE))
    with TemporaryDirectory() as folder:
        third, model = f"{folder}/third.gpkg", f"{folder}/tuned.onnx"
        boats.sample(frac=1 / 3, random_state=0)[["class", "geometry"]].to_file(third)
        for name, labels in {
            "3 minutes on new classes": ["--data", options.new, "--minutes=3"],
            "1 minute on a third of the boats": [
                "--raster",
                options.marina,
                "--labels",
                third,
                "--minutes=1",
            ],
        }.items():
            arguments = ["train", *labels, "--from", options.model, "-o", model, "--overwrite"]
            command_line(list(map(str, arguments)), standalone_mode=False)
            found = detect(options.marina, model=model, classes="ship")
            kept = share_found(boats, found, 0.5)
            added = len(found) / len(boats) - kept
            new = ap50(model, options.new) if "--data" in labels else ""
            print_row(name, new, f"{kept:.1%}", f"{added:.1%}", ap50(model, options.dota, _CORE))


if __name__ == "__main__":
    main()

"""Write a network that came from outside ``orient-detect train`` as that would have."""

from pathlib import Path

from orient_detect.card import Card
from orient_detect.model_file import Model, open_model
from orient_detect.networks.detector import Detector
from orient_detect.networks.weights import weight_bytes
from orient_detect_training.export import replace_card, save_model
from orient_detect_training.ranges import typical_crops
from orient_detect_training.sources import Split
from orient_detect_training.validation import Validator


def write_calibrated(
    network: Detector, card: Card, split: Split, parent: Model, output: Path
) -> None:
    crops = typical_crops(split.taught.led_by(card.classes), card, has_sketches=False)
    save_model(weight_bytes(network), card, output, crops)
    replace_card(output, Validator(split, parent, (1,)).with_all_scenes(open_model(output), "cpu"))

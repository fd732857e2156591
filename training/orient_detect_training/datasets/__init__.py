"""Read the public datasets as they are published. A folder's layout says which one it is."""

from pathlib import Path

from orient_detect.errors import LabelError

from .dota import dota_files
from .labels import Dataset
from .pixel_sizes import read_pixel_sizes
from .xml_sets import dior_files, hrsc_files
from .yolo import yolo_files


def read_dataset(path: Path, *, for_training: bool, pixel_sizes: Path | None = None) -> Dataset:
    """Where `path` holds several splits, `for_training` picks the training or the test one."""
    for reader in (dota_files, hrsc_files, dior_files, yolo_files):
        if (files := reader(path, for_training)) is not None:
            dataset = Dataset.of(files, read_pixel_sizes(pixel_sizes) if pixel_sizes else {})
            if not dataset.images:
                raise LabelError(f"{path} has labels but no images; put them beside the labels.")
            if pixel_sizes and not dataset.typical_gsd():
                raise LabelError(
                    f"{pixel_sizes} gives no pixel size for these images; name them without "
                    f"folder or extension, such as {dataset.images[0].path.stem}."
                )
            return dataset
    raise LabelError(
        f"{path} is not laid out as DOTA, HRSC2016, DIOR-R or YOLO-OBB; "
        "the simplest layout is a folder images beside a folder labelTxt."
    )

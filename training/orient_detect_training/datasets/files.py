"""A dataset's image and text files."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from orient_detect.boxes import Ints, Pixels
from orient_detect.errors import LabelError

_IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"}
_MOST_PIXELS = 2**30  # OpenCV's limit

Image.MAX_IMAGE_PIXELS = None  # Pillow only reads headers here, and its own limit is lower


def images_in(folder: Path, pattern: str = "*") -> list[Path]:
    """Without the hidden twins that macOS leaves in archives."""
    paths = (path for path in folder.glob(pattern) if not path.name.startswith("."))
    return sorted(path for path in paths if path.suffix.lower() in _IMAGE_SUFFIXES)


def image_size(path: Path) -> tuple[int, int]:
    try:
        with Image.open(path) as image:
            size = image.size
    except OSError as error:
        raise _unreadable(path) from error
    if size[0] * size[1] > _MOST_PIXELS:
        raise LabelError(f"{path} is larger than a gigapixel; cut it into smaller images.")
    return size


def read_image(path: Path) -> Pixels:
    """(height, width, 3) RGB."""
    encoded = np.fromfile(path, np.uint8)  # cv2.imread cannot open paths with accents on Windows
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(encoded, flags)
    if pixels is None or pixels.dtype != np.uint8:
        raise _unreadable(path)
    return np.asarray(pixels, np.uint8)


def read_zones(path: Path) -> Ints:
    return np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED), np.int16)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise LabelError(f"{path} cannot be read ({error.strerror}); add or mend it.") from error
    except UnicodeDecodeError as error:
        raise LabelError(f"{path} is not UTF-8 text; save it as UTF-8.") from error


def broken_label(path: Path, line: int, cure: str) -> LabelError:
    return LabelError(f"The label on line {line} of {path} is broken; {cure}.")


def _unreadable(path: Path) -> LabelError:
    return LabelError(f"{path} is not a whole 8-bit image; replace or remove it.")

"""Write files whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from .errors import OutputError

_WRITABLE = 0o222


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A scratch folder whose contents move into `folder` only if the block succeeds."""
    try:
        with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            yield Path(scratch)
            for path in sorted(Path(scratch).rglob("*")):
                target = folder / path.relative_to(scratch)
                if path.is_dir():
                    target.mkdir(exist_ok=True)
                else:
                    path.replace(target)
    except OSError as error:
        raise OutputError(
            f"Cannot write in {folder} ({error.strerror}); choose another place."
        ) from error


def write_whole(path: Path, content: bytes) -> None:
    with staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(content)


def check_output(path: Path, *, overwrite: bool) -> None:
    """Refuse before the work starts, not after it."""
    if not path.parent.is_dir():
        raise OutputError(f"The folder {path.parent} does not exist; create it first.")
    if path.exists() and not overwrite:
        raise OutputError(f"{path} exists; choose another name or add --overwrite.")
    for place in (path.parent, path):
        # An administrator may write anywhere, but should not lose a file marked read-only.
        if place.exists() and not (os.access(place, os.W_OK) and place.stat().st_mode & _WRITABLE):
            raise OutputError(f"{place} is read-only; choose another place.")

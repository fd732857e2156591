"""The folders for what can be made again."""

import os
import time
from pathlib import Path

import platformdirs

_LIFETIME_SECONDS = 7 * 24 * 3600  # imagery at a URL may change without our knowing


def fresh_folder(name: str) -> Path:
    """With what is older than a week taken out."""
    root = Path(os.getenv("ORIENT_DETECT_CACHE") or platformdirs.user_cache_dir("orient-detect"))
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / name).mkdir(exist_ok=True)
    for path in (root / name).iterdir():
        if time.time() - path.stat().st_mtime > _LIFETIME_SECONDS:
            path.unlink()
    return root / name

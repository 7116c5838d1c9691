"""Where compiled code and other things that can be made again are kept."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`$HREM_CACHE`, else `hrem` in the user's cache folder. It may not exist yet."""
    if chosen := os.environ.get("HREM_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hrem"

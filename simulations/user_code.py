"""A user's model or candidate, and loading it in a worker."""

import hashlib
import pickle
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hrem_core.contract import load
from hrem_core.errors import InputError
from simulations.watchdog import WATCHDOG

LOADING_TIMEOUT = 60.0


@dataclass(frozen=True)
class UserCode:
    """Either a reference to import, or the object itself, pickled with the user's modules."""

    reference: str
    search_path: tuple[str, ...] = ()
    packed: bytes = b""
    timeout: float = 0.0
    # The digest of each file that it is made from, and one of the whole.
    files: dict[str, str] = field(default_factory=dict)
    digest: str = ""


_loaded: dict[str, Any] = {}


def load_user_code(code: UserCode) -> Any:
    """The object. This runs users' code, so it is for worker processes only."""
    if code.digest not in _loaded:
        sys.dont_write_bytecode = True
        sys.path.extend(folder for folder in code.search_path if folder not in sys.path)
        with WATCHDOG.watching(max(code.timeout, LOADING_TIMEOUT)):
            _loaded[code.digest] = _unpack(code) if code.packed else _import(code)
    return _loaded[code.digest]


def file_digest(path: str | Path) -> str:
    """The SHA-256 of a file."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _import(code: UserCode) -> Any:
    for name, digest in code.files.items():
        if not Path(name).is_file() or file_digest(name) != digest:
            raise InputError(
                f"{name} changed while the study ran; its runs would not belong together"
            )
    return load(code.reference)


def _unpack(code: UserCode) -> Any:
    found, modules = pickle.loads(code.packed)
    sys.modules.update(modules)
    return found

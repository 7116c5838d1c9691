"""A user's model or algorithm, and loading it in a worker."""

import hashlib
import pickle
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hrem_core.errors import InputError
from hrem_core.model.door import is_built_in
from verification.isolation.models import read_model
from verification.isolation.source import Source

if TYPE_CHECKING:
    from hrem_core.model.packed import PackedModel

LOADING_TIMEOUT = 60.0


@dataclass(frozen=True)
class UserCode:
    """Either a source to load, or the object itself, pickled with the user's modules."""

    source: Source
    search_path: tuple[str, ...] = ()
    packed: bytes = b""
    # The digest of each of its source files, and one of those and of how it behaves.
    files: dict[str, str] = field(default_factory=dict)
    digest: str = ""


_loaded: dict[str, Any] = {}


def load_user_code(code: UserCode) -> Any:
    """The object. This runs users' code, so it is for worker processes only."""
    if code.digest not in _loaded:
        sys.dont_write_bytecode = True
        sys.path.extend(folder for folder in code.search_path if folder not in sys.path)
        _loaded[code.digest] = _unpack(code) if code.packed else _import(code)
    return _loaded[code.digest]


def packed_model(loaded: Any) -> "PackedModel":
    from hrem_core.model.packed import pack_model  # the parent process does without the compiler

    return pack_model(loaded if is_built_in(loaded) else read_model(loaded))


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
    return code.source.load()


def _unpack(code: UserCode) -> Any:
    found, modules = pickle.loads(code.packed)
    sys.modules.update(modules)
    return found

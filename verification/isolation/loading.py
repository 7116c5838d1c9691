"""Importing a user's Python code."""

import importlib.machinery
import importlib.util
import os
import sys
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from hrem_core.errors import InputError


def split_reference(reference: str) -> tuple[str, str]:
    """Split `source:attribute`; the attribute may be absent, and a drive letter is not one."""
    source, colon, attribute = reference.rpartition(":")
    if colon and all(part.isidentifier() for part in attribute.split(".")):
        return source, attribute
    return reference, ""


def is_path(source: str) -> bool:
    """Whether a source names a file, and not a module."""
    return source.lower().endswith((".py", ".r")) or "/" in source or os.sep in source


def load(reference: str) -> Any:
    """Import `path/file.py` or `package.module`, with an optional `:attribute`.

    This runs the user's code, so the harness calls it in a child process.
    """
    source, attribute = split_reference(reference)
    is_file = is_path(source)
    if is_file and not Path(source).is_file():
        raise InputError(f"no such file: {source}")
    # Last on the path, so that a user's own `reports` or `verification` cannot hide ours.
    folder = str(Path(source).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    sys.dont_write_bytecode = True
    try:
        module = _import_file(Path(source)) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {source}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, attribute.split("."), module) if attribute else module
    except AttributeError:
        raise InputError(f"{source} defines no {attribute!r}") from None


def _import_file(path: Path) -> ModuleType:
    name = f"_hrem_user_{path.stem.replace('.', '_')}"
    loader = importlib.machinery.SourceFileLoader(name, str(path.resolve()))
    spec = importlib.util.spec_from_file_location(name, loader.path, loader=loader)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module

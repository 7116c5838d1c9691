"""Importing a user's Python code."""

import filecmp
import importlib.machinery
import importlib.util
import os
import sys
from contextlib import suppress
from functools import reduce
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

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
    file = Path(source if is_file else f"{source}.py").resolve()
    # Last on the path, so that a user's own `reports` or `verification` cannot hide ours.
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    sys.dont_write_bytecode = True
    _refuse_hidden_imports(file)
    try:
        module = _import_file(file) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {source}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, attribute.split("."), module) if attribute else module
    except AttributeError:
        raise InputError(f"{source} defines no {attribute!r}") from None


def imports_beside(file: Path) -> dict[str, Path]:
    """The modules in a file's folder that it imports, also through others or inside functions."""
    finder = ModuleFinder(path=[str(file.parent)], excludes=["hrem_core"])
    with suppress(Exception):  # importing the file will say what is wrong with it
        finder.run_script(str(file))
    paths = {name: getattr(module, "__file__", None) for name, module in finder.modules.items()}
    return {name: Path(path) for name, path in paths.items() if path and Path(path) != file}


def _refuse_hidden_imports(file: Path) -> None:
    for name, path in imports_beside(file).items():
        other = None if "." in name else _origin(name)
        # A copy hides nothing, as when a package is installed from this very folder.
        if other and not (other.is_file() and filecmp.cmp(other, path, shallow=False)):
            raise InputError(
                f"{file.name} imports {name}, and your {path} is hidden by another module of "
                f"that name ({other}); rename yours"
            )


def _origin(name: str) -> Path | None:
    """What `import name` would find."""
    with suppress(ImportError, ValueError):
        if (spec := importlib.util.find_spec(name)) and spec.origin:
            return Path(spec.origin)
    return None


def _import_file(file: Path) -> ModuleType:
    # Under its own name if that leads to it, so that the processes it starts can import it too.
    is_reachable = "." not in file.stem and (_origin(file.stem) or Path()).resolve() == file
    name = file.stem if is_reachable else f"_hrem_user_{file.stem.replace('.', '_')}"
    loader = importlib.machinery.SourceFileLoader(name, str(file))
    spec = importlib.util.spec_from_file_location(name, loader.path, loader=loader)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    if not is_reachable:
        cloudpickle.register_pickle_by_value(module)  # joblib then sends its functions whole
    loader.exec_module(module)
    return module

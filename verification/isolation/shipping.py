"""Pickling a user's object with the user's own modules, for workers that cannot import them."""

import pickle
import sys
import sysconfig
from contextlib import ExitStack, suppress
from importlib import import_module
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from hrem_core.errors import InputError, describe_error

Modules = dict[str, ModuleType]
_OURS = ("hrem_core", "simulations", "verification", "reports")


def pack_object(given: Any, name: str, modules: Modules | None = None) -> tuple[bytes, bytes]:
    """The pickle, and a form of it that is the same in every session."""
    # Its class goes as it is in memory: the file may have changed, or be out of a worker's reach.
    home = (
        given
        if isinstance(given, ModuleType)
        else sys.modules.get(getattr(given, "__module__", ""))
    )
    by_value = {*(modules or {}).values(), *([home] if home and _is_users(home) else [])}
    with ExitStack() as stack:
        for module in by_value:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            packed = stable = cloudpickle.dumps((given, modules or {}))
        except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"cannot send {name} to the workers: {describe_error(error)}"
            ) from None
    for label in list(cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID):  # these are random
        stable = stable.replace(label.encode(), b"")
    return packed, stable


def users_modules() -> Modules:
    """The loaded modules that are the user's own, and not the system's, a library's or ours."""
    return {name: module for name, module in sys.modules.copy().items() if _is_users(module)}


def with_lazy_imports(source: Path, modules: Modules) -> Modules:
    """Add the modules beside a file that it imports only inside its functions."""
    finder, found = ModuleFinder(path=[str(source.resolve().parent)]), dict(modules)
    with suppress(Exception):
        finder.run_script(str(source))
    for name, module in finder.modules.items():
        if name != "__main__" and getattr(module, "__file__", None):
            with suppress(Exception):
                found[name] = import_module(name)
    return found


def _is_users(module: Any) -> bool:
    names = getattr(module, "__dict__", {})
    path = Path(names.get("__file__") or "")
    if not path.is_file() or str(names.get("__name__")).partition(".")[0] in _OURS:
        return False
    system = (sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib"))
    if {"site-packages", "dist-packages"} & set(path.parts) or any(
        map(path.is_relative_to, system)
    ):
        return False
    # Libraries are installed elsewhere too, as with PYTHONPATH on a cluster.
    roots = (Path(root) for root in sys.path if path.is_relative_to(root) and root)
    return not any(any(root.glob("*.dist-info")) for root in roots)

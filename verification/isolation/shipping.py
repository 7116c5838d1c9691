"""Pickling a user's object with the user's own modules, for workers that cannot import them."""

import hashlib
import pickle
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from hrem_core import contract
from hrem_core.errors import InputError, describe_error
from hrem_core.model.door import FUNCTIONS, SETTINGS, VECTOR
from verification.isolation.loading import imports_beside

Modules = dict[str, ModuleType]
_OURS = ("hrem_core", "simulations", "verification", "reports")
_NAMES_READ = (*contract.FUNCTIONS, *FUNCTIONS, *SETTINGS, *VECTOR, "gradient")


def pack(
    given: Any, name: str, modules: Modules | None = None, by_value: Iterable[ModuleType] = ()
) -> bytes:
    """The pickle of an object, and of `modules` for the process that unpacks it.

    What it uses of those modules, and of those `by_value`, is pickled whole and not by name.
    """
    is_module = isinstance(given, ModuleType)
    # Its class goes as it is in memory: the file may have changed, or be out of a worker's reach.
    home = given if is_module else sys.modules.get(getattr(given, "__module__", ""))
    by_value = {*by_value, *(modules or {}).values()}
    if home and _is_users(home) and home.__name__ in sys.modules:
        by_value.add(home)
    with ExitStack() as stack:
        for module in by_value:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        if is_module and given.__name__ != "__main__":
            with suppress(Exception):
                return cloudpickle.dumps((given, modules or {}))
        if is_module:  # a notebook, say: most of what it holds has nothing to do with the model
            given = SimpleNamespace(**{n: v for n, v in vars(given).items() if n in _NAMES_READ})
        try:
            return cloudpickle.dumps((given, modules or {}))
        except Exception as error:
            raise InputError(
                f"cannot send {name} to the workers: {describe_error(error)}"
            ) from None


def unpack(packed: bytes, name: str) -> Any:
    """The object. This runs users' code."""
    try:
        found, modules = pickle.loads(packed)
    except Exception as error:
        raise InputError(f"cannot rebuild {name} in a worker: {describe_error(error)}") from None
    sys.modules.update(modules)
    for module in modules.values():
        cloudpickle.register_pickle_by_value(module)  # joblib's workers cannot import them either
    return found


def stable_digest(packed: bytes) -> str:
    """A digest of a pickle that was made here, which is the same in every process."""
    for label in list(cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID):  # these are random
        packed = packed.replace(label.encode(), b"")
    return hashlib.sha256(packed).hexdigest()


def users_modules() -> Modules:
    """The loaded modules that are the user's own, and not the system's, a library's or ours."""
    return {name: module for name, module in sys.modules.copy().items() if _is_users(module)}


def with_lazy_imports(source: Path, modules: Modules) -> Modules:
    """Add the modules beside a file that it imports only inside its functions."""
    found = dict(modules)
    for name in imports_beside(source):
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

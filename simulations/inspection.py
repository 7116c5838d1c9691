"""A first look at a user's model or candidate, in a process of its own, before any run."""

import hashlib
import os
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

import hrem_core
from hrem_core.cache import cache_folder
from hrem_core.contract import split_reference
from hrem_core.errors import InputError
from simulations.processes import Died, Workers
from simulations.provenance import digest_of
from simulations.user_code import UserCode, file_digest, load_user_code
from simulations.worker import describe


@dataclass(frozen=True)
class Inspection:
    """The code with its digests, and what a model turned out to be."""

    code: UserCode
    dimension: int = 0
    offers: frozenset[str] = frozenset()

    def files(self, folder: Path) -> dict[str, str]:
        """The digests of its files, named from `folder` where they lie inside it."""
        root = folder.resolve()
        return {
            str(folder / path.relative_to(root) if path.is_relative_to(root) else path): digest
            for name, digest in self.code.files.items()
            for path in [Path(name).resolve()]
        } or {f"{self.code.reference} {self.code.digest[:8]}": self.code.digest}


def inspect(given: Any, folder: Path, timeout: float, *, model: bool, portable: bool) -> Inspection:
    """Check a reference or a model object. Portable code can run without the user's files."""
    code = replace(_locate(given, folder), timeout=timeout)
    workers = Workers()
    try:
        with workers.borrowed() as worker:
            return worker.call(_look, code, model, portable)
    except Died as death:
        cause = "it hung" if death.hung else f"the process ended: {death}"
        raise InputError(f"cannot load {code.reference}: {cause}") from None
    finally:
        workers.close()


def _locate(given: Any, folder: Path) -> UserCode:
    if isinstance(given, str):
        source, attribute = split_reference(given)
        if source.lower().endswith(".py") or "/" in source or os.sep in source:
            if not (folder / source).is_file():
                raise InputError(f"no such file: {folder / source}")
            return UserCode(f"{(folder / source).absolute()}:{attribute}".removesuffix(":"))
        return UserCode(given, (str(folder.absolute()), *sys.path))
    # The class goes as it is in memory: its file may have changed, or be out of a worker's reach.
    home = sys.modules.get(type(given).__module__)
    modules = {home.__name__: home} if home and _is_users(_file(home)) else {}
    with _by_value(modules):
        packed = _pack(given, {}, name := f"the {type(given).__name__} object")
    # cloudpickle labels classes with random ids, which would make each session a new study.
    stable = packed
    for label in list(cloudpickle.cloudpickle._DYNAMIC_CLASS_TRACKER_BY_ID):
        stable = stable.replace(label.encode(), b"")
    return UserCode(name, tuple(sys.path), packed, digest=hashlib.sha256(stable).hexdigest())


def _look(code: UserCode, is_model: bool, portable: bool) -> Inspection:
    read: set[str] = set()

    def note_reading(event: str, arguments: tuple[Any, ...]) -> None:
        by_name = event == "open" and not isinstance(arguments[0], int)
        if by_name and not arguments[2] & (os.O_WRONLY | os.O_RDWR):
            read.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100

    sys.addaudithook(note_reading)
    found = load_user_code(code)
    source, attribute = split_reference(code.reference)
    files = {name for name in read.copy() if _is_users(name)}
    later = _imported_later(Path(source)) if Path(source).is_file() else {}
    modules = {
        name: module for name, module in sys.modules.copy().items() if _is_users(_file(module))
    }
    # An installed candidate counts too, with the rest of its package.
    package = [m for n, m in sys.modules.copy().items() if n.split(".")[0] == source.split(".")[0]]
    files |= {*map(_file, [*modules.values(), *package]), *later.values()} - {""}
    digests = {name: file_digest(name) for name in sorted(files) if Path(name).is_file()}
    # Without the folders, so that a study can be moved and resumed.
    named = sorted((Path(name).name, digest) for name, digest in digests.items())
    whole = digest_of(code.digest, Path(source).name, attribute, named)
    code = replace(code, files=digests, digest=whole)
    if not is_model and not callable(found):
        raise InputError(f"{code.reference} is not a function")
    dimension, offers = _model_facts(found) if is_model else (0, frozenset())
    if portable:
        for name in later.keys() - modules.keys():
            with suppress(Exception):
                modules[name] = import_module(name)
        with _by_value(modules):
            code = replace(code, search_path=(), packed=_pack(found, modules, code.reference))
    return Inspection(code, dimension, offers)


def _model_facts(model: Any) -> tuple[int, frozenset[str]]:
    from hrem_core.models import PlainModel, as_model

    try:
        compiled = not isinstance(as_model(model), PlainModel)
    except InputError as error:
        hint = "; name an object, not its class" if isinstance(model, type) else ""
        raise InputError(f"{error}{hint}") from None
    offers = {"gradient"} if callable(getattr(model, "gradient", None)) else set()
    if compiled:
        offers.add("perceptron")
    return len(model.lower), frozenset(offers)


@contextmanager
def _by_value(modules: dict[str, ModuleType]) -> Iterator[None]:
    with ExitStack() as stack:
        for module in set(modules.values()):
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _pack(found: Any, modules: dict[str, ModuleType], name: str) -> bytes:
    try:
        return cloudpickle.dumps((found, modules))
    except (pickle.PicklingError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"cannot send {name} to the workers: {describe(error)}") from None


def _imported_later(source: Path) -> dict[str, str]:
    """The files beside this one that it imports anywhere, inside functions too."""
    finder = ModuleFinder(path=[str(source.resolve().parent)])
    with suppress(Exception):
        finder.run_script(str(source))
    del finder.modules["__main__"]
    return {name: _file(module) for name, module in finder.modules.items() if _file(module)}


def _file(module: Any) -> str:
    return getattr(module, "__dict__", {}).get("__file__") or ""


def _is_users(name: str) -> bool:
    """Whether a file is the user's own, and not the system's, a library's or ours."""
    path = Path(name)
    others: tuple[str | Path, ...] = (
        *(sysconfig.get_path(kind) for kind in ("stdlib", "platstdlib")),
        *("/proc", "/sys", "/etc", "/usr/share", cache_folder()),
        *(Path(hrem_core.__file__).parent, Path(__file__).parent),
    )
    foreign = {"site-packages", "dist-packages", "__pycache__"} & set(path.parts)
    if foreign or any(map(path.is_relative_to, others)) or not path.is_file():
        return False
    # Libraries are installed elsewhere too, as with PYTHONPATH on a cluster.
    roots = (Path(root) for root in sys.path if path.is_relative_to(root) and root)
    return not any(any(root.glob("*.dist-info")) for root in roots)

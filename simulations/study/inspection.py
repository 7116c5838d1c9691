"""A first look at a user's model or algorithm, in a process of its own, before any run."""

import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from hrem_core.errors import InputError
from hrem_core.model.data import count_numbers
from hrem_core.model.door import is_built_in
from hrem_core.model.packed import PackedModel
from simulations.algorithms.signatures import form_of
from simulations.storage.provenance import digest_of, file_digest
from simulations.study.user_code import LOADING_TIMEOUT, UserCode, objective_at, packed_model
from verification.isolation.child import Children, Died
from verification.isolation.loading import is_path, split_reference
from verification.isolation.shipping import pack, stable_digest, users_modules, with_lazy_imports
from verification.isolation.source import Source

T = TypeVar("T")

# What a pass of a user's model costs, counted and never timed, so that default sizes repeat.
CALL_SECONDS, REMOTE_SECONDS = 7.3e-5, 3.6e-4  # in Python, and on top of that in another program
NUMBER_SECONDS, MOST_PARAMETERS = 2e-9, 30  # for each number of the data and each parameter


@dataclass(frozen=True)
class Traits:
    """What a study must know about a model."""

    dimension: int
    offers: frozenset[str]
    starts: tuple[str, ...] = ()
    collapse_rule: str = ""
    pass_seconds: float = 0.0
    guesses: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inspection:
    """The code with its digests, and what it turned out to be."""

    code: UserCode
    traits: Traits | None = None  # of a model
    form: str = ""  # of a function: a key of FORMS

    def files(self, folder: Path) -> dict[str, str]:
        """The digests of its files, named from `folder` where they lie inside it."""
        root = folder.resolve()
        return {
            str(folder / path.relative_to(root) if path.is_relative_to(root) else path): digest
            for name, digest in self.code.files.items()
            for path in [Path(name).resolve()]
        } or {f"{self.code.source.reference} {self.code.digest[:8]}": self.code.digest}


def locate(given: Any, folder: Path) -> Source:
    """The source of an object, or of a reference that is relative to this folder."""
    if not isinstance(given, str):
        return Source.of(given)
    if not is_path(file := split_reference(given)[0]):
        return Source(given, search_path=(str(folder.absolute()), *sys.path))
    if not (folder / file).is_file():
        raise InputError(f"no such file: {folder / file}")
    return Source(str(folder / given))


def inspect(look: Callable[..., T], source: Source, timeout: float, *arguments: Any) -> T:
    """Call a function such as `look_at_model` in a child process."""
    code, children = UserCode(source.absolute(), digest=stable_digest(source.packed)), Children()
    try:
        with children.borrowed() as child:
            return child.call(look, code, *arguments, timeout=max(timeout, LOADING_TIMEOUT))
    except Died as death:
        raise InputError(f"cannot load {source.reference}: it {death}") from None
    finally:
        children.close()


def look_at_model(code: UserCode, portable: bool) -> Inspection:
    """This is the one call of its `dataset()` in a study."""
    found, source = code.load(), code.source
    model = packed_model(found)
    if not is_built_in(found):
        modules = users_modules() if portable else {}
        data = pack(model.data, f"the data of {source.reference}", by_value=modules.values())
        source = replace(source, data=data)
    w = model.draw(np.random.default_rng(0))
    code = replace(code, source=source, probe=(w, objective_at(model, w)))
    return Inspection(_pinned(code, portable, _behaviour(model)), traits_of(found, model, source))


def look_at_function(code: UserCode, portable: bool, settings: Collection[str]) -> Inspection:
    form = form_of(code.load(), code.source.reference, settings)
    return Inspection(_pinned(code, portable), form=form)


def _pinned(code: UserCode, portable: bool, behaviour: str = "") -> UserCode:
    """With the digests of its files. Portable code runs without them."""
    found, source, modules = code.load(), code.source, users_modules()
    file, attribute = split_reference(source.reference)
    names = {file, *(module.__file__ or "" for module in modules.values())}
    if isinstance(sourced := getattr(found, "files", ()), list | tuple):
        names.update(str(path) for path in sourced if isinstance(path, str | Path))
    files = {name: file_digest(name) for name in sorted(names) if Path(name).is_file()}
    # Without the folders, so that a study can be moved and resumed.
    named = sorted((Path(name).name, digest) for name, digest in files.items())
    if portable and not source.is_remote:
        packed = pack(found, source.reference, with_lazy_imports(Path(file), modules))
        source = replace(source, search_path=(), packed=packed)
    digest = digest_of(code.digest, Path(file).name, attribute, named, behaviour)
    return replace(code, source=source, files=files, digest=digest)


def _behaviour(model: PackedModel) -> str:
    """The objective along a few descents. It changes with the data, wherever those come from."""
    rng = np.random.default_rng(0)
    starts = [model.draw(rng) for _ in range(2)]
    with np.errstate(all="ignore"):
        values = [model.kernels.objective(w) for w0 in starts for w in model.walk(w0)]
    # Rounded, since threaded sums may differ in their last digits.
    return " ".join(f"{value:.12g}" for value in values)


def traits_of(found: Any, model: PackedModel, source: Source) -> Traits:
    if is_built_in(found) and not model.space.is_box:
        return built_in_traits(found)
    size, seconds = model.space.size, 0.0
    if not model.is_compiled:
        seconds = CALL_SECONDS + (REMOTE_SECONDS if source.is_remote else 0.0)
        seconds += NUMBER_SECONDS * count_numbers(model.data) * min(size, MOST_PARAMETERS)
    offers = {
        "gradient": "gradient" in model.functions,
        "vector": model.space.is_box,
        **dict.fromkeys(("perceptron", "compiled"), model.is_compiled),
    }
    offered = frozenset(filter(offers.get, offers))
    return Traits(size, offered, model.starts, model.collapse_rule, seconds, model.guesses)


def built_in_traits(model: Any) -> Traits:
    """Those of a mixture or a chain. Its cost is that on a processor with wide vectors."""
    from hrem_core.models.latent.emissions import Gaussian
    from hrem_core.models.latent.starts import STARTS

    data, size = model.merged() if model.merges_rows else model.dataset(), model.free_parameters
    seconds_a_row = size * 6e-11 + model.k * 1.2e-9 + (4e-8 if model.is_chain else 0.0)
    seconds, offers = 1e-6 + len(data["x"]) * seconds_a_row, {"compiled"}
    if isinstance(model.emission, Gaussian) and data.keys() == {"x"}:
        offers.add("gaussian")
    return Traits(size, frozenset(offers), STARTS, model.emission.collapse_rule, seconds)

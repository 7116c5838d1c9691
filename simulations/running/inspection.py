"""A first look at a user's model or algorithm, in a process of its own, before any run."""

import hashlib
import inspect as signatures
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hrem_core.cost import count_numbers, pass_seconds
from hrem_core.errors import InputError, describe_error, refuse_if_not_their_fault
from hrem_core.model.door import is_built_in
from simulations.running.user_code import (
    LOADING_TIMEOUT,
    UserCode,
    file_digest,
    load_user_code,
    packed_model,
)
from simulations.storage.provenance import digest_of
from verification.isolation.child import Children, Died
from verification.isolation.loading import is_path, split_reference
from verification.isolation.shipping import pack_object, users_modules, with_lazy_imports
from verification.isolation.source import Source

if TYPE_CHECKING:
    from hrem_core.model.packed import PackedModel


@dataclass(frozen=True)
class Traits:
    """What a study must know about a model."""

    dimension: int
    offers: frozenset[str]
    starts: tuple[str, ...] = ()
    collapse_rule: str = ""
    pass_seconds: float = 0.0
    has_own_data: bool = True


@dataclass(frozen=True)
class Inspection:
    """The code with its digests, and what it turned out to be."""

    code: UserCode
    traits: Traits | None = None  # of a model
    keywords: tuple[str, ...] | None = None  # that a function takes; None if it takes any

    def files(self, folder: Path) -> dict[str, str]:
        """The digests of its files, named from `folder` where they lie inside it."""
        root = folder.resolve()
        return {
            str(folder / path.relative_to(root) if path.is_relative_to(root) else path): digest
            for name, digest in self.code.files.items()
            for path in [Path(name).resolve()]
        } or {f"{self.code.source.reference} {self.code.digest[:8]}": self.code.digest}


def inspect(given: Any, folder: Path, timeout: float, kind: str, portable: bool) -> Inspection:
    """Look at a "model", a "candidate" or a "function". Portable code runs without its files."""
    code, children = _locate(given, folder), Children()
    try:
        with children.borrowed() as child:
            return child.call(_look, code, kind, portable, timeout=max(timeout, LOADING_TIMEOUT))
    except Died as death:
        raise InputError(f"cannot load {code.source.reference}: it {death}") from None
    finally:
        children.close()


def _locate(given: Any, folder: Path) -> UserCode:
    if isinstance(given, Source):
        return UserCode(given)
    if isinstance(given, str):
        if not is_path(file := split_reference(given)[0]):
            return UserCode(Source(given), (str(folder.absolute()), *sys.path))
        if not (folder / file).is_file():
            raise InputError(f"no such file: {folder / file}")
        return UserCode(Source(given).absolute(folder))
    name = getattr(given, "__name__", None) or f"the {type(given).__name__} object"
    packed, stable = pack_object(given, name)
    return UserCode(
        Source(name), tuple(sys.path), packed, digest=hashlib.sha256(stable).hexdigest()
    )


def _look(code: UserCode, kind: str, portable: bool) -> Inspection:
    found, reference = load_user_code(code), code.source.reference
    file, attribute = split_reference(reference)
    traits, keywords, behaviour = None, None, ""
    if kind == "model":
        model = _packed(found, reference)
        behaviour = _behaviour(model)
    elif not callable(found):
        raise InputError(f"{reference} is not a function")
    elif kind == "function":
        keywords = _keywords(found, reference)
    modules = users_modules()
    names = {file, *(module.__file__ or "" for module in modules.values())}
    files = {name: file_digest(name) for name in sorted(names) if Path(name).is_file()}
    # Without the folders, so that a study can be moved and resumed.
    named = sorted((Path(name).name, digest) for name, digest in files.items())
    code = replace(
        code,
        files=files,
        digest=digest_of(code.digest, Path(file).name, attribute, named, behaviour),
    )
    if kind == "model":
        traits = _traits(found, model, code.digest)
    if portable and not (code.source.is_r or code.source.is_command):
        packed = pack_object(found, reference, with_lazy_imports(Path(file), modules))[0]
        code = replace(code, search_path=(), packed=packed)
    return Inspection(code, traits, keywords)


def _packed(found: Any, reference: str) -> "PackedModel":
    try:
        return packed_model(found)
    except InputError:
        raise
    except Exception as error:
        refuse_if_not_their_fault(error)
        raise InputError(f"{reference} raised {describe_error(error)}") from None


def _behaviour(model: "PackedModel") -> str:
    """The objective along a few descents. It changes with the data, wherever those come from."""
    rng = np.random.default_rng(0)
    starts = [model.draw(rng) for _ in range(2)]
    try:
        with np.errstate(all="ignore"):
            # Rounded, since threaded sums may differ in their last digits.
            return " ".join(
                f"{model.kernels.objective(w):.12g}" for w0 in starts for w in model.walk(w0)
            )
    except Exception as error:  # the runs will report it
        refuse_if_not_their_fault(error)
        return type(error).__name__


def _traits(found: Any, model: "PackedModel", digest: str) -> Traits:
    if is_built_in(found) and not model.is_vector:
        return built_in_traits(found)
    w, after = model.draw(np.random.default_rng(0)), np.empty(model.space.size)

    def one_pass() -> None:
        model.kernels.step_into(w, after)
        model.kernels.objective(after)

    seconds = (
        0.0
        if model.is_compiled
        else pass_seconds(one_pass, count_numbers(model.data), w.size, digest)
    )
    offers = {
        "gradient": "gradient" in model.functions,
        "vector": model.is_vector,
        **dict.fromkeys(("perceptron", "compiled"), model.is_compiled),
    }
    offered = frozenset(filter(offers.get, offers))
    return Traits(w.size, offered, model.starts, model.collapse_rule, seconds, model.has_own_data)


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


def _keywords(function: Any, reference: str) -> tuple[str, ...] | None:
    try:
        signature = signatures.signature(function)
        signature.bind_partial("problem", "params", "rng")
    except TypeError as error:
        raise InputError(
            f"{reference} must be a function of (problem, params, rng): {error}"
        ) from None
    if any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()):
        return None
    return tuple(signature.parameters)[3:]

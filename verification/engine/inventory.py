"""What a file defines: a model, a candidate of the paper, or both."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from types import ModuleType
from typing import Any

import numpy as np

from hrem_core import contract
from hrem_core.errors import InputError
from hrem_core.model.door import FUNCTIONS, SETTINGS, VECTOR, is_model
from verification.isolation.loading import split_reference
from verification.isolation.source import Source
from verification.verdict import Inventory

_HELPERS = ("estep", "mstep")  # usual names, which are near "em_step" and "step"
_MODEL_NAMES = (*FUNCTIONS, *SETTINGS)
_UNUSUAL = ("cases", "feasible", "collapse_errors", "slack", "stochastic", "nonnegative")


def take_inventory(loaded: Any, source: Source) -> tuple[Inventory, dict[str, Callable[..., Any]]]:
    """The names for the output, and the functions of a candidate."""
    functions = _candidate_functions(loaded, source)
    parts = ("step", "objective", "constraints", "cases", "lower")
    has_model = is_model(loaded) or (not functions and any(hasattr(loaded, n) for n in parts))
    is_vector = has_model and hasattr(loaded, "lower")
    wanted: list[str] = [*contract.FUNCTIONS] if functions or not has_model else []
    if (has_model or not functions) and not is_vector:
        wanted += _MODEL_NAMES
    _refuse_near_misses(loaded, [name for name in wanted if not hasattr(loaded, name)], source)
    if not functions and not has_model:
        raise InputError(
            f"{source.reference} defines nothing to check: expected a model (constraints, step, "
            f"objective, start and dataset), or any of {', '.join(contract.FUNCTIONS)}"
        )
    own = (*VECTOR, "start", "gradient", "degenerate") if is_vector else _MODEL_NAMES
    defined = [name for name in own if has_model and getattr(loaded, name, None) is not None]
    found = [name for name in (*defined, *functions) if name in getattr(loaded, "offered", [name])]
    spared = "dataset" if "plant" in found else "plant"  # either gives the data
    absent = [name for name in wanted if name not in (*found, *_UNUSUAL, spared)]
    needs = [*functions, "step"] if has_model else [*functions]
    return Inventory(source.reference, found, absent, needs), functions


def _candidate_functions(loaded: Any, source: Source) -> dict[str, Callable[..., Any]]:
    functions: dict[str, Any] = {name: getattr(loaded, name, None) for name in contract.FUNCTIONS}
    attribute = split_reference(source.reference)[1].rpartition(".")[2]
    if attribute in functions and callable(loaded):
        functions[attribute] = loaded
    functions = {name: function for name, function in functions.items() if callable(function)}
    if is_model(loaded):  # a model may have helpers with these two names
        for name in {"kl", "em_step"}.intersection(functions):
            if not _takes_a_perceptron(functions[name]):
                del functions[name]
    return functions


def _takes_a_perceptron(function: Callable[..., Any]) -> bool:
    """Any two arguments look alike in a signature, so the function is tried."""
    problem = contract.PerceptronData(np.eye(2, 1), np.full(2, 0.5), np.full(2, 0.5), 1, 10.0)
    with suppress(Exception):
        return np.shape(function(np.ones(4), problem)) in ((), (4,))
    return False


def _refuse_near_misses(loaded: Any, missing: list[str], source: Source) -> None:
    """A misspelt function would be left unchecked, and the run would pass."""
    if misses := list(_near_misses(loaded, missing)):
        guesses = ", ".join(f"{given!r} for {meant!r}" for given, meant in misses)
        raise InputError(
            f"{source.reference} seems to misspell a name that hrem looks for: {guesses}. "
            "Rename it; if it is a helper, begin its name with an underscore"
        )


def _near_misses(loaded: Any, missing: list[str]) -> Iterator[tuple[str, str]]:
    known = {*contract.FUNCTIONS, *_MODEL_NAMES}
    used = _names_used(loaded)
    for given in getattr(loaded, "offered", None) or dir(loaded):
        if given.startswith("_") or given in known or given in used:
            continue
        value = inspect.getattr_static(loaded, given, print)
        for meant in missing:
            is_setting = meant in SETTINGS and meant != "cases"
            if isinstance(value, ModuleType) or callable(value) == is_setting:
                continue
            a, b = (re.sub("_", "", name.lower()) for name in (given, meant))
            is_typo = (
                len(b) > 3 and a not in _HELPERS and SequenceMatcher(None, a, b).ratio() > 0.86
            )
            if a == b or is_typo:
                yield given, meant
                break


def _names_used(loaded: Any) -> set[str]:
    """Names that the file itself reads. Those are helpers, whatever they are called."""
    with suppress(TypeError, OSError, SyntaxError):
        module = loaded if isinstance(loaded, ModuleType) else inspect.getmodule(type(loaded))
        nodes = ast.walk(ast.parse(inspect.getsource(module)))  # type: ignore[arg-type]
        read = (node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load))
        return {getattr(node, "id", None) or getattr(node, "attr", "") for node in read}
    return set()

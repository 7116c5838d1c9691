"""What a file defines: a model, a candidate of the paper, or both."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from types import ModuleType
from typing import Any

from hrem_core.contract import FUNCTIONS
from hrem_core.errors import InputError
from hrem_core.model.door import ALWAYS, SETTINGS, WITH_CONSTRAINTS, Model, is_model
from verification.isolation.loading import split_reference
from verification.isolation.models import read_model
from verification.isolation.source import Source
from verification.verdict import Inventory

_HELPERS = (
    "e_step",
    "estep",
    "m_step",
    "mstep",
)  # usual names, which are near "em_step" and "step"


def take_inventory(source: Source) -> tuple[Inventory, Model | None, dict[str, Callable[..., Any]]]:
    """Load the source. Returns the names for the output, its model, and its candidate functions."""
    loaded = source.load()
    functions = _candidate_functions(loaded, source)
    parts = [name for name in (*ALWAYS, *SETTINGS[:2], "lower") if hasattr(loaded, name)]
    has_model = is_model(loaded) or (bool(parts) and not functions)
    wanted: list[str] = [*FUNCTIONS] if functions or not has_model else []
    if (has_model or not functions) and not hasattr(loaded, "lower"):
        wanted += [
            *ALWAYS,
            *SETTINGS,
            *(WITH_CONSTRAINTS if hasattr(loaded, "constraints") else ()),
        ]
    _refuse_near_misses(loaded, [name for name in wanted if not hasattr(loaded, name)], source)
    if not functions and not has_model:
        raise InputError(
            f"{source.reference} defines nothing to check: expected a model (constraints, step, "
            f"objective, start and dataset), or any of the functions {', '.join(FUNCTIONS)}"
        )
    model = read_model(loaded) if has_model else None
    found = [*(model.found if model else ()), *functions]
    found = [name for name in found if name in getattr(loaded, "offered", found)]
    absent = [name for name in wanted if name not in found and name != "collapse_errors"]
    if model and model.constraints:
        found = [name for name in found if name in getattr(loaded, "offered", found)]
    absent = [name for name in absent if name not in ("cases", "feasible")]
    needs = [*functions, *(["step"] if model else [])]
    return Inventory(source.reference, found, absent, needs), model, functions


def _candidate_functions(loaded: Any, source: Source) -> dict[str, Callable[..., Any]]:
    functions: dict[str, Any] = {name: getattr(loaded, name, None) for name in FUNCTIONS}
    attribute = split_reference(source.reference)[1].rpartition(".")[2]
    if attribute in functions and callable(loaded):
        functions[attribute] = loaded
    functions = {name: function for name, function in functions.items() if callable(function)}
    if is_model(loaded):  # a model may have helpers with these two names
        for name in {"kl", "em_step"}.intersection(functions):
            if not _takes_weights_and_problem(functions[name]):
                del functions[name]
    return functions


def _takes_weights_and_problem(function: Any) -> bool:
    with suppress(TypeError, ValueError):
        first, second = inspect.signature(function).parameters
        return second.startswith("prob") or (first == "w" and second not in ("data", "x"))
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
    known = {*FUNCTIONS, *ALWAYS, *SETTINGS, *WITH_CONSTRAINTS}
    used = _names_used(loaded)
    for given in getattr(loaded, "offered", None) or dir(loaded):
        if given.startswith("_") or given in known or given in used:
            continue
        value = inspect.getattr_static(loaded, given, print)
        for meant in missing:
            is_setting = meant in SETTINGS and meant != "cases"
            if isinstance(value, ModuleType) or not (callable(value) or is_setting):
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

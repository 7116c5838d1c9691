"""A subject's functions, called as the contract says: fresh copies in, checked values out."""

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from hypothesis.strategies import SearchStrategy

from hrem_core.errors import InputError, unknown_name
from verification.candidate import as_numbers
from verification.check import NotJudged, Violation, blaming
from verification.strategies import rules
from verification.strategies.emissions import Arrays
from verification.strategies.families import Case
from verification.subjects.cases import SubjectCase, as_case, sample, strategy_of

REQUIRED, OPTIONAL = ("step", "objective"), ("penalty", "feasible", "degenerate")


class Collapsed(NotJudged):
    """The fit has collapsed, and nothing is judged on it."""

    def __init__(self) -> None:
        super().__init__("the fit collapsed")


@dataclass(frozen=True)
class Subject:
    """An EM algorithm for any model."""

    functions: dict[str, Callable[[Arrays, Arrays], Any]]
    cases: SearchStrategy[Any]
    collapse_errors: tuple[type[BaseException], ...]
    is_ready: bool  # its cases are a ready family's, whose rules hold beside its own
    fixed: frozenset[str]  # parameters that it declares not to estimate
    samples: list[SubjectCase]  # a few of its cases

    def step(self, params: Arrays, data: Arrays) -> Arrays:
        """The next parameters, with the names and shapes of the present ones."""
        after = self._call("step", params, data)
        if not isinstance(after, Mapping) or after.keys() != params.keys():
            got = f"the names {list(after)}" if isinstance(after, Mapping) else f"{after!r:.100}"
            wanted = f"a dict with the names {list(params)}"
            raise Violation(f"step returned {got}, not {wanted}", wanted, got)
        return {key: _like(params[key], after[key], key) for key in params}

    def value(self, params: Arrays, data: Arrays) -> float:
        """The objective plus the penalty."""
        total = 0.0
        for name in filter(self.functions.get, ("objective", "penalty")):
            returned = self._call(name, params, data)
            try:
                total += float(as_numbers(returned, (), f"{name} returned"))
            except Violation as violation:
                raise InputError(str(violation)) from None
        return total

    def why_infeasible(self, params: Arrays, data: Arrays) -> str:
        """The cause, or an empty string if no known constraint is broken."""
        if self.is_ready and (cause := rules.why_infeasible(params)):
            return cause
        if "feasible" in self.functions and not self._ask("feasible", params, data):
            return "feasible returned False"
        return ""

    def calls_degenerate(self, params: Arrays, data: Arrays) -> bool:
        """The answer of the subject's own `degenerate`."""
        return "degenerate" in self.functions and self._ask("degenerate", params, data)

    def _ask(self, name: str, params: Arrays, data: Arrays) -> bool:
        answer = self._call(name, params, data)
        if not isinstance(answer, int | np.generic | np.ndarray) or np.size(answer) != 1:
            raise InputError(f"{name} returned {answer!r:.100}, not True or False")
        return bool(answer)

    def _call(self, name: str, params: Arrays, data: Arrays) -> Any:
        with blaming(name):
            try:
                return self.functions[name](deepcopy(params), deepcopy(data))
            except self.collapse_errors:
                raise Collapsed from None


def load(module: Any) -> Subject:
    """The subject that a module or object defines. A malformed one raises `InputError`."""
    if missing := [name for name in ("cases", *REQUIRED) if getattr(module, name, None) is None]:
        raise InputError(
            f"the subject lacks {' and '.join(missing)}: it must define cases(), "
            "step(params, data) and objective(params, data)"
        )
    functions = {name: getattr(module, name, None) for name in (*REQUIRED, *OPTIONAL)}
    given = {name: _checked(name, f) for name, f in functions.items() if f is not None}
    own = {name: f for name, f in given.items() if f is not getattr(rules, name, None)}
    strategy = strategy_of(module.cases)
    drawn = sample(strategy)
    cases = [as_case(pair) for pair in drawn]
    is_ready = all(isinstance(pair, Case) for pair in drawn)
    if own != given and not is_ready:
        _require_ready_names(cases)
        is_ready = True
    errors, fixed = _collapse_errors(module), _fixed(module, cases)
    return Subject(own, strategy.map(as_case), errors, is_ready, fixed, cases)


def _like(before: Any, after: Any, key: str) -> Any:
    """Whole numbers and flags stay so, which marks them as not to be moved."""
    if isinstance(after, int | np.ndarray | np.generic):
        array = np.array(after)
        if array.dtype.kind in "biu" and array.shape == before.shape:
            return array[()]
    return as_numbers(after, before.shape, f"for {key!r}, step returned")[()]


def _checked(name: str, function: Any) -> Callable[[Arrays, Arrays], Any]:
    try:
        inspect.signature(function).bind("params", "data")
    except TypeError as error:
        raise InputError(f"{name} must be a function of (params, data): {error}") from None
    except ValueError:  # compiled code may have no signature
        pass
    return function


def _require_ready_names(cases: list[SubjectCase]) -> None:
    try:
        for case in cases:
            rules.degenerate(**case)
    except (LookupError, ValueError) as error:
        raise InputError(
            "feasible and degenerate from verification.strategies need the names and shapes "
            f"of the ready strategies, and these cases differ: {error!r}"
        ) from None


def _collapse_errors(module: Any) -> tuple[type[BaseException], ...]:
    given = getattr(module, "collapse_errors", ())
    errors = tuple(given) if isinstance(given, tuple | list) else (given,)
    if not all(isinstance(error, type) and issubclass(error, Exception) for error in errors):
        raise InputError(f"collapse_errors must be a tuple of exception classes, not {given!r:.99}")
    return errors


def _fixed(module: Any, cases: list[SubjectCase]) -> frozenset[str]:
    given = getattr(module, "fixed", ())
    names = tuple(given) if isinstance(given, tuple | list | set) else (given,)
    known = dict.fromkeys(key for case in cases for key in case["params"])
    for name in map(str, names):
        if name not in known:
            raise unknown_name("parameter in `fixed`:", name[:100], known)
    return frozenset(names)

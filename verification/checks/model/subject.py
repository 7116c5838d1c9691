"""A model under test. Its functions get fresh copies, and what they return is checked."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import numpy as np

from hrem_core.cost import count_numbers, pass_seconds
from hrem_core.errors import InputError
from hrem_core.model.collapse import float_arrays
from hrem_core.model.door import Data, Model
from hrem_core.model.precision import DOUBLE, SINGLE, computes_in_single, is_far_from_origin
from hrem_core.model.space import ROUNDING, Constraint, Params, broken_constraint, guess_constraints
from hrem_core.support.heartbeat import HEARTBEAT
from verification.checks.model.cases import Cases
from verification.checks.perceptron.candidate import as_numbers
from verification.engine.check import NotJudged, Violation, blaming
from verification.strategies import rules

# All checks together make about this many calls of the model, at the default profile.
FEWEST_CALLS, MOST_CALLS = 3_000, 100_000
SECONDS = 10.0  # between those limits, as many as fit in this time
OVERHEAD = 8e-5  # seconds that a check spends around each call


class Collapsed(NotJudged):
    """The fit has collapsed, and nothing is judged on it."""

    def __init__(self) -> None:
        super().__init__("the fit collapsed")


class Subject:
    def __init__(self, model: Model) -> None:
        self.model, self.fixed = model, model.fixed
        # The ready families' own rules are applied apart, where they can name what is broken.
        self.functions = {
            n: f for n, f in model.functions.items() if f is not getattr(rules, n, None)
        }
        self.cases = Cases(model, uses_ready_rules=self.functions != model.functions)
        self.is_ready = self.cases.are_ready
        self.calls = 0

    @property
    def knows_feasible(self) -> bool:
        return bool(self.is_ready or self.model.constraints or "feasible" in self.functions)

    def declared(self, params: Params) -> dict[str, Constraint] | None:
        """The constraints that are known for certain, if any are."""
        return self.model.constraints or (rules.constraints_of(params) if self.is_ready else None)

    def constraints(self, *points: Params) -> dict[str, Constraint]:
        """The declared constraints, or else a guess from these points."""
        return self.declared(points[0]) or guess_constraints(points)

    @cached_property
    def precision(self) -> float:
        """The machine epsilon that the code computes with, on most of a few cases."""
        votes = []
        for params, data in self.cases.samples[-5:]:
            with suppress(Violation, NotJudged, TypeError, ValueError):
                calls = (partial(self._call_on, name, data) for name in ("step", "objective"))
                is_far = any(map(is_far_from_origin, float_arrays(data)))
                votes.append(any(computes_in_single(call, params, is_far) for call in calls))
        return SINGLE if sum(votes) > len(votes) / 3 else DOUBLE

    @cached_property
    def allowance(self) -> float:
        """The calls that all checks together may make."""
        costs = []
        for params, data in self.cases.samples[-3:]:

            def one_pass(params: Params = params, data: Data = data) -> None:
                with suppress(Violation, NotJudged):
                    self.value(self.step(params, data), data)

            costs.append(pass_seconds(one_pass, count_numbers(data), count_numbers(params)))
        return float(np.clip(SECONDS / (np.mean(costs) / 2 + OVERHEAD), FEWEST_CALLS, MOST_CALLS))

    def step(self, params: Params, data: Data) -> Params:
        """The next parameters, with the names and shapes of the present ones."""
        return self.like(params, self.call("step", params, data), "step")

    def like(self, params: Params, returned: Any, name: str) -> Params:
        """What a function returned, if it has the names and shapes of these parameters."""
        if not isinstance(returned, Mapping) or returned.keys() != params.keys():
            got = (
                f"the names {list(returned)}"
                if isinstance(returned, Mapping)
                else f"{returned!r:.100}"
            )
            wanted = f"a dict with the names {list(params)}"
            raise Violation(f"{name} returned {got}, not {wanted}", wanted, got)
        return {
            key: _like(params[key], returned[key], f"for {key!r}, {name} returned")
            for key in params
        }

    def objective(self, params: Params, data: Data, name: str = "objective") -> float:
        returned = self.call(name, params, data)
        try:
            return float(as_numbers(returned, (), f"{name} returned"))
        except Violation as violation:
            raise InputError(str(violation)) from None

    def value(self, params: Params, data: Data) -> float:
        """The objective plus the penalty."""
        names = filter(self.functions.get, ("objective", "penalty"))
        return sum(self.objective(params, data, name) for name in names)

    def value_or_nan(self, params: Params, data: Data) -> float:
        """For parameters that we chose: an error or infeasibility gives NaN, and is no fault."""
        with suppress(Violation, NotJudged):
            if not self.why_infeasible(params, data):
                return self.value(params, data)
        return np.nan

    def why_infeasible(self, params: Params, data: Data) -> str:
        """The cause, or an empty string if no known constraint is broken."""
        rounding = max(ROUNDING, 50 * self.precision)
        if cause := broken_constraint(params, self.declared(params) or {}, rounding):
            return cause
        if "feasible" in self.functions and not self._ask("feasible", params, data):
            return "feasible returned False"
        return ""

    def calls_degenerate(self, params: Params, data: Data) -> bool:
        """The answer of the model's own `degenerate`."""
        return "degenerate" in self.functions and self._ask("degenerate", params, data)

    def call(self, name: str, first: Any, data: Data, *more: Any) -> Any:
        HEARTBEAT.beat()
        self.calls += 1
        with blaming(name):
            try:
                return self.functions[name](_copy(first), _copy(data), *more)
            except self.model.collapse_errors:
                raise Collapsed from None

    def _call_on(self, name: str, data: Data, params: Params) -> Any:
        return self.call(name, params, data)

    def _ask(self, name: str, params: Params, data: Data) -> bool:
        answer = self.call(name, params, data)
        if not isinstance(answer, int | np.generic | np.ndarray) or np.size(answer) != 1:
            raise InputError(f"{name} returned {answer!r:.100}, not True or False")
        return bool(answer)


def _copy(arrays: Any) -> Any:
    if not isinstance(arrays, dict):
        return arrays  # a posterior, which is used once
    return {k: v.copy("K") if type(v) is np.ndarray else deepcopy(v) for k, v in arrays.items()}


def _like(before: Any, after: Any, source: str) -> Any:
    """Whole numbers and flags stay so, which marks them as not to be moved."""
    if isinstance(after, int | np.ndarray | np.generic):
        array = np.array(after)
        if array.dtype.kind in "biu" and array.shape == before.shape:
            return array[()]
    return as_numbers(after, before.shape, source)[()]

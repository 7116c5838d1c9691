"""Following a model from one start. Every check walks this way, so none can pass over a NaN."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hrem_core.model.collapse import float_arrays
from hrem_core.model.door import Data
from hrem_core.model.precision import SINGLE, is_far_from_origin
from hrem_core.model.space import Params
from verification.checks.model import collapse
from verification.checks.model.cases import ModelCase
from verification.checks.model.subject import Collapsed, Subject
from verification.engine.check import Excluded, NotJudged, Violation
from verification.strategies import rules

EARLY = 5  # a fit that collapses within this many steps counts as collapsed, not as judged
AT_REST = 1e-12  # a step that changes no array by more than this share of it is rounding


@dataclass(frozen=True)
class Iterate:
    """Parameters that are finite and feasible, with their objective."""

    params: Params
    value: float
    steps: int = 0


class Trajectory:
    """A model on one case."""

    def __init__(self, subject: Subject, case: ModelCase) -> None:
        self.subject, self.is_ours = subject, "varied" in case or "simulated" in case
        self.start, self.data = subject.cases.read(case)
        if "simulated" in case:
            recipe = case["simulated"]
            self.data = self.simulate(recipe["params"], np.random.default_rng(recipe["seed"]))
        self.at_rest = max(AT_REST, 8 * subject.precision)

    def simulate(self, params: Params, rng: np.random.Generator) -> Data:
        """New data. Entries that `simulate` leaves out, such as covariates, stay as they are."""
        data = self.subject.call("simulate", params, self.data, rng)
        if not isinstance(data, Mapping):
            raise Violation(f"simulate returned {data!r:.60}, not a dict like that of the data")
        return self.data | dict(data)

    def first(self) -> Iterate:
        """The start, if it is an ordinary input."""
        is_drawn = self.subject.cases.own_data is None and len(self.subject.cases.samples) > 1
        if (
            is_drawn
            and self.subject.precision == SINGLE
            and any(map(is_far_from_origin, float_arrays(self.data)))
        ):
            raise Excluded
        if _not_finite(self.start) or self.subject.why_infeasible(self.start, self.data):
            raise NotJudged("the start is not feasible")
        self.require_healthy(self.start)
        if self.is_ours and not np.isfinite(self.subject.value_or_nan(self.start, self.data)):
            raise Excluded
        return Iterate(self.start, self._finite_value(self.start, "at the start"))

    def advance(self, before: Iterate) -> Iterate:
        """One step. Raises `Collapsed`, or a `Violation` if its result is not valid."""
        if before.steps:
            self.require_healthy(before.params)
        after, steps = before.params, before.steps + 1
        try:
            after = self.subject.step(before.params, self.data)
            if key := _not_finite(after):
                raise Violation(
                    f"step {steps} gave NaN or infinity in {key!r}", "finite numbers", after[key]
                )
            if cause := self.subject.why_infeasible(after, self.data):
                message = f"step {steps} left the feasible set: {cause}"
                raise Violation(message, "feasible parameters", shown(after))
            return Iterate(after, self._finite_value(after, f"after step {steps}"), steps)
        except Violation as violation:
            self.excuse_collapse(before.params, after, broke=True)
            is_told = self.subject.is_ready or "degenerate" in self.subject.functions
            if not is_told and "must be a simplex" not in str(violation):
                hint = "if this fit has collapsed, say so with degenerate or collapse_errors"
                violation.args = (f"{violation}; {hint}",)
            raise

    def steps(self, most: int) -> Iterator[tuple[Iterate, Iterate]]:
        """The points before and after each step, until the iteration is at rest."""
        return pairwise(self._points(most))

    def require_healthy(self, params: Params) -> None:
        """Raise `Collapsed` if the model, or its ready family, calls this fit degenerate."""
        subject, data = self.subject, self.data
        if subject.calls_degenerate(params, data) or (
            subject.is_ready and rules.degenerate(params, data)
        ):
            raise Collapsed

    def excuse_collapse(self, before: Params, after: Params, broke: bool = False) -> None:
        """Raise `Collapsed` if a collapse explains what went wrong in this step."""
        if collapse.explains(self.subject, self.start, before, after, self.data, broke):
            raise Collapsed from None

    def is_at_rest(self, before: Iterate, after: Iterate) -> bool:
        """Whether the step between them changed nothing but rounding."""
        return abs(after.value - before.value) <= self.at_rest * (1 + abs(before.value)) and all(
            distance(before.params[key], value)
            <= self.at_rest * max(size(value), size(self.start[key]))
            for key, value in after.params.items()
        )

    def _points(self, most: int) -> Iterator[Iterate]:
        yield (point := self.first())
        for _ in range(most):
            before = point
            try:
                point = self.advance(before)
            except Collapsed:
                if before.steps < EARLY:
                    raise
                return
            yield point
            if self.is_at_rest(before, point):
                self.require_healthy(point.params)
                return

    def _finite_value(self, params: Params, when: str) -> float:
        value = self.subject.value(params, self.data)
        if not np.isfinite(value):
            raise Violation(f"the objective is {value} {when}", "a finite number", value)
        return value


def size(value: np.ndarray) -> float:
    """The largest magnitude in an array."""
    return distance(value, np.zeros(()))


def distance(first: np.ndarray, second: np.ndarray) -> float:
    """The largest difference between two arrays."""
    return float(np.abs(np.subtract(first, second, dtype=float)).max(initial=0.0))


def is_unchanged(after: np.ndarray, before: np.ndarray) -> bool:
    """Whether they differ by no more than a round trip, say through a logarithm, would explain."""
    return np.allclose(after, before, rtol=1e-11, atol=0)


def shown(params: Params) -> str:
    """Parameters on one line."""
    return ", ".join(f"{key} = {value.tolist()}" for key, value in params.items())


def _not_finite(params: Params) -> str | None:
    return next((key for key, value in params.items() if not np.isfinite(value).all()), None)

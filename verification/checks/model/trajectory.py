"""Following a model from one start. Every check walks this way, so none can pass over a NaN."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.chart import Chart
from hrem_core.model.collapse import value_or_nan
from hrem_core.model.data import Data, float_arrays
from hrem_core.model.descent import Advance, settle
from hrem_core.model.faults import Collapsed, Excused, Fault, Raised, Unusable
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import Look
from hrem_core.model.precision import SINGLE, is_far_from_origin
from hrem_core.model.steps import checked_step, differs, rounding_in_objective
from verification.checks.model.subject import ModelCase, Subject
from verification.engine.check import Excluded, NotJudged

EARLY = 5  # a fit that collapses within this many steps counts as collapsed, not as judged
MOST_STEPS = 160  # of one accelerated descent
GAIN = 1e-7  # of the objective's magnitude: what a move must gain to count


class Trajectory:
    """A model on one case."""

    def __init__(self, subject: Subject, case: ModelCase) -> None:
        self.subject, self.is_ours = subject, "varied" in case or "simulated" in case
        self._is_varied = "varied" in case
        self.model = subject.caller(*subject.read(case))
        if recipe := case.get("simulated"):
            truth = self.model.space.pack(recipe["params"])
            self.model = self.model.on(self.simulate(truth, np.random.default_rng(recipe["seed"])))
        self.space = self.model.space

    def simulate(self, w: Array, rng: np.random.Generator) -> Data:
        """New data. Entries that `simulate` leaves out, such as covariates, stay as they are."""
        data = self.model.call("simulate", self.model.named(w), rng)
        if not isinstance(data, Mapping):
            raise Unusable(f"simulate returned {data!r:.60}, not a dict like that of the data")
        return self.model.data | dict(data)

    def first(self) -> Iterate:
        """The start, if it is an ordinary input."""
        model, w = self.model, self.model.example
        is_drawn = not self.subject.has_own_starts and len(self.subject.samples) > 1
        is_single = model.precision == SINGLE
        if is_drawn and is_single and any(map(is_far_from_origin, float_arrays(model.data))):
            raise Excluded
        if not np.isfinite(w).all() or model.why_infeasible(w):
            raise NotJudged("the start is not feasible")
        self.require_sound(w)
        if not math.isfinite(value := value_or_nan(model, w) if self.is_ours else model.value(w)):
            if self.is_ours:
                raise Excluded
            raise Fault(f"the objective is {value} at the start", "a finite number", value)
        return Iterate(w, value)

    def advance(self, before: Iterate) -> Iterate:
        """One step. Raises `Fault` if its result is not valid, unless that is `Excused`."""
        try:
            return checked_step(self.model, before)
        except Fault as fault:
            if self._is_varied and isinstance(fault, Raised):  # code may refuse a start of ours
                raise Excluded from None
            may_have_collapsed = before.steps and not fault.expected
            if may_have_collapsed and "degenerate" not in self.model.functions:
                hint = "if this fit has collapsed, say so with degenerate or collapse_errors"
                fault.args = (f"{fault}; {hint}",)
            raise

    def steps(self, most: int) -> Iterator[tuple[Iterate, Iterate]]:
        """The points before and after each step, until the iteration is at rest."""
        return pairwise(self._points(most))

    def settle(self, point: Iterate, advance: Advance | None = None) -> tuple[Iterate, bool]:
        """The end of an accelerated descent, and whether it has settled."""
        least = max(1e-13, 8 * self.model.precision)
        end, has_settled = settle(self.model, advance or self.advance, point, least, MOST_STEPS)
        self.require_sound(end.w)
        return end, has_settled

    def chart(self, w: Array, only: np.ndarray | bool = True) -> Chart:
        return Chart(self.model, w, self.model.example, only)

    def look(self, point: Iterate, only: np.ndarray | bool = True) -> Look:
        return Look(self.chart(point.w, only), point.value)

    def least_gain(self, point: Iterate) -> float:
        """The least fall of the objective that is clearly more than rounding and the slack."""
        model = self.model
        rounding = max(GAIN, 300 * model.precision) * model.magnitude(point.value)
        return rounding + rounding_in_objective(model, point) + 10 * model.model.slack

    def require_sound(self, w: Array) -> None:
        """Raise `Collapsed` if the model calls this fit degenerate."""
        if "degenerate" in self.model.functions and self.model.says("degenerate", w):
            raise Collapsed

    def _points(self, most: int) -> Iterator[Iterate]:
        yield (point := self.first())
        for _ in range(most):
            before = point
            try:
                point = self.advance(before)
            except Excused:
                if before.steps < EARLY:
                    raise
                return
            yield point
            if not differs(self.model, before.w, point.w).any():
                self.require_sound(point.w)
                return

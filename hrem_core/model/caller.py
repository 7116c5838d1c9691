"""A user's model, packed: its functions get fresh parameters, and what they return is checked."""

import math
import pickle
from contextlib import suppress
from copy import deepcopy
from functools import cached_property, partial
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.collapse import GUESS, CollapseGuess, float_arrays
from hrem_core.model.door import Data, describe
from hrem_core.model.packed import BOX_STARTS, PackedModel
from hrem_core.model.precision import DOUBLE, SINGLE, allowed_rise, computes_in_single
from hrem_core.model.space import NAMED, Params, Space, broken_constraint, guess_constraints
from hrem_core.running.region import Region, region_around
from hrem_core.support.heartbeat import HEARTBEAT

# What sound code raises on parameters that are nearly singular. LinAlgError is a ValueError.
NUMERICAL = (ArithmeticError, ValueError)


class InterpretedModel(PackedModel):
    """Any model that `describe` accepts. One that has only `cases` runs on one of its cases."""

    def __init__(self, given: Any) -> None:
        self.model = model = describe(given)
        self.kernels, self.functions = self, model.functions
        self.is_vector, self.nonnegative = model.is_vector, model.nonnegative
        self.has_own_data = model.has_own_data
        self._error: BaseException | None = None  # the last that was turned into a NaN
        self._copy: Any = dict
        if model.has_own_data:
            self.data = model.dataset()
            self._example = model.start(np.random.default_rng(0), deepcopy(self.data))
        else:
            self._example, self.data = self._largest_case()
        constraints = model.constraints or dict.fromkeys(self._example, NAMED["real"])
        self.space = Space(self._example, constraints, model.fixed)
        if self.data and self._overwrites_data():
            self._copy = deepcopy
        if model.constraints is None:
            points = list(map(self.named, self.walk(self.space.pack(self._example))))
            self.space = Space(self._example, guess_constraints(points), model.fixed)
        if self.is_vector and "start" not in model.found:
            self.starts = BOX_STARTS
        if "degenerate" in self.functions:
            self.collapse_rule = "the model's `degenerate` says so"
        elif model.collapse_errors or any(c.is_scale for c in self.space.constraints.values()):
            self.collapse_rule = f"{GUESS} (our guess, since the model has no `degenerate`)"

    def objective(self, w: Array) -> float:
        """The objective plus the penalty."""
        HEARTBEAT.beat()
        try:
            if not math.isfinite(w.sum()):
                return math.nan
            value = self.functions["objective"](self.space.unpack(w), self._copy(self.data))
            if "penalty" in self.functions:
                value = value + self.call("penalty", self.space.unpack(w))
        except Exception as error:
            self._excuse(error, w)
            return math.nan
        try:
            return float(value)
        except (TypeError, ValueError):
            raise InputError(f"objective must return a number, not {value!r:.60}") from None

    def step_into(self, w: Array, out: Array) -> None:
        try:
            after = self.functions["step"](self.space.unpack(w), self._copy(self.data))
        except Exception as error:
            self._excuse(error, w)
            out.fill(math.nan)
        else:
            self._error = None
            self.space.pack(after, out)

    def call(self, name: str, first: Any) -> Any:
        HEARTBEAT.beat()
        if name not in self.functions:
            return super().call(name, first)
        return self.functions[name](first, self._copy(self.data))

    def allows(self, w: Array) -> bool:
        params = self.named(w)
        matrices = {n: c for n, c in self.space.constraints.items() if c.kind == "covariance"}
        if broken_constraint(params, matrices, 1e-5):
            return False
        return "feasible" not in self.functions or bool(self.call("feasible", params))

    def last_error(self) -> str:
        return f": it raised {self._error!r:.200}" if self._error else ""

    def complaint(self, w: Array) -> str:
        return super().complaint(w) if self.model.constraints else ""

    def has_collapsed(self, before: Array, after: Array) -> bool:
        if isinstance(self._error, self.model.collapse_errors):
            return True
        broke = not np.isfinite(after).all()
        params = self.named(np.where(np.isnan(after), before, after))
        if "degenerate" not in self.functions:
            is_degenerate = self._guess.has_needle(params) or self._guess.is_spike(params)
        else:
            try:
                is_degenerate = bool(self.call("degenerate", params))
            except NUMERICAL:
                is_degenerate = True
        return is_degenerate or (
            self._guess.explains_failure(params)
            and (broke or not math.isfinite(self.objective(after)))
        )

    def confirm_failure(self, w: Array, rise: float) -> bool:
        """Single precision, and data far from the origin, explain some rises."""
        if not rise < math.inf:
            if not self.is_vector:  # taken again unguarded, so that an exception is reported
                self.call("objective", self.call("step", self.named(w)))
            return True
        precision, noise, value = DOUBLE, 0.0, 0.0
        with suppress(Exception), np.errstate(all="ignore"):
            value, params = self.objective(w), self.named(w)
            calls = (partial(self.call, name) for name in ("step", "objective"))
            precision = SINGLE if any(computes_in_single(f, params) for f in calls) else DOUBLE
            shaken = (w * (1 + 8 * precision * np.cos(k * np.arange(w.size))) for k in range(4))
            noise = np.nanmax([abs(self.objective(point) - value) for point in shaken])
        return bool(rise > allowed_rise(value, precision) + noise)

    @cached_property
    def region(self) -> Region:
        if self.model.has_own_data:
            return super().region
        return region_around(self.space, self.walk(self.space.pack(self._example)))

    def _draw(self, rng: np.random.Generator, kind: str | None) -> Array:
        if self.starts:
            return super()._draw(rng, kind)
        if self.model.has_own_data:
            HEARTBEAT.beat()
            w = self.space.pack(self.model.start(rng, self._copy(self.data)))
            if complaint := "" if self.is_vector else self.complaint(w):
                raise InputError(f"start breaks a constraint: {complaint}")
            return w
        for _ in range(100):
            w = self.space.pack(self._example)
            self.region.place(rng.uniform(self.region.lower, self.region.upper), w)
            if self.allows(w) and math.isfinite(self.objective(w)):
                return w
        return self.space.pack(self._example)

    def _excuse(self, error: Exception, w: Array) -> None:
        """Let a numerical error pass as a NaN. If it matters, `confirm_failure` raises it again."""
        is_numerical = isinstance(error, NUMERICAL) and not isinstance(error, InputError)
        if self.is_vector:
            is_numerical = is_numerical and self._guess.explains_failure(self.named(w))
        if not is_numerical and not isinstance(error, self.model.collapse_errors):
            raise error
        self._error = error

    @cached_property
    def _guess(self) -> CollapseGuess:
        def objective(params: Params) -> float:
            return self.objective(self.space.pack(params))

        return CollapseGuess(self.space.constraints, self._example, self.data, objective)

    def _overwrites_data(self) -> bool:
        """Whether the model changes its data, so that each call needs a copy of them."""
        data = deepcopy(self.data)
        with suppress(Exception):
            before = pickle.dumps(data)
            for name in ("objective", "step"):
                self.functions[name](deepcopy(self._example), dict(data))
            self.functions.get("start", lambda *_: None)(np.random.default_rng(0), dict(data))
            return pickle.dumps(data) != before
        return True

    def _largest_case(self) -> tuple[Params, Data]:
        """The drawn case with the most parameters and data, and then the one nearest the origin."""
        from hrem_core.model.sampling import sample, split_case, strategy_of

        def rank(case: tuple[Params, Data]) -> tuple[bool, int, int]:
            arrays = list(float_arrays(case[1]))
            is_near = all(np.abs(array).max() <= 100 * np.ptp(array) for array in arrays)
            return is_near, sum(map(np.size, case[0].values())), sum(map(np.size, arrays))

        return max((split_case(self.model, c) for c in sample(strategy_of(self.model))), key=rank)

"""The one caller of users' functions. It owns copying, types, precision and errors."""

import math
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError, describe_raised, refuse_if_not_their_fault
from hrem_core.model.constraints import ROUNDING
from hrem_core.model.data import Data, Vault, float_arrays
from hrem_core.model.faults import Collapsed, Fault, Raised, Unusable
from hrem_core.model.form import Model
from hrem_core.model.packed import PackedModel
from hrem_core.model.precision import DOUBLE, RISE, SINGLE, computes_in_single, is_far_from_origin
from hrem_core.model.space import Params, Space, arrays_in, as_numbers
from hrem_core.support.heartbeat import HEARTBEAT


class Caller(PackedModel):
    """A model on one data set. `example` is a start, and sets the shapes.

    `call`, `value` and `step` raise a `Fault`. For the algorithms, `objective` and `step_into`
    give NaN instead, and keep it as `error`.
    """

    def __init__(
        self, model: Model, example: Params, data: Data, precision: float | None = None
    ) -> None:
        self.model, self.data, self._vault = model, data, Vault(data)
        self.kernels, self.functions = self, model.functions
        self.nonnegative, self.likelihood = model.nonnegative, model.likelihood
        self.starts, self.guesses = model.starts, model.guesses
        self.seed(0)
        self.error: Exception | None = None  # the last that was turned into a NaN
        if precision is not None:
            self.precision = precision
        self.space = Space(self._with_true_types(example), model.constraints, model.fixed)
        self.example = self.space.pack(example)
        self._matrices = [p for p in self.space.parts if p.constraint.kind == "covariance"]
        # The search keeps a matrix positive definite by itself, unless some entries are held.
        self.guards_itself = "feasible" in self.functions or any(
            self.space.held[part.where].any() for part in self._matrices
        )

    def seed(self, seed: int) -> None:
        """Seed the generator that a stochastic step is given."""
        self._rng = [np.random.default_rng(seed)] if self.model.stochastic else []

    def call(self, name: str, first: Any, *more: Any) -> Any:
        """A function's result, from `first` and a fresh copy of the data."""
        if name not in self.functions:
            return super().call(name, first)
        HEARTBEAT.beat()
        self.model.calls[name] += 1
        try:
            return self.functions[name](first, self._vault.copy(), *more)
        except self.model.collapse_errors as error:
            raise Collapsed from error
        except (Exception, SystemExit) as error:
            refuse_if_not_their_fault(error)
            raise Raised(describe_raised(name, error)) from error

    def value(self, w: Array) -> float:
        """The objective plus the penalty."""
        value = self.number("objective", w)
        return value + self.number("penalty", w) if "penalty" in self.functions else value

    def number(self, name: str, w: Array) -> float:
        returned = self.call(name, self.space.unpack(w))
        if isinstance(returned, float):
            return float(returned)
        if (number := as_numbers(returned)) is None or number.shape:
            raise InputError(f"{name} must return a number, and returned {returned!r:.60}")
        return float(number)

    def says(self, name: str, w: Array) -> bool:
        """The answer of `feasible` or `degenerate`."""
        returned = self.call(name, self.space.unpack(w))
        if (answer := as_numbers(returned)) is None or answer.size != 1:
            raise InputError(f"{name} returned {returned!r:.100}, not True or False")
        return bool(answer)

    def step(self, w: Array) -> Array:
        return self.packed(self._step(self.space.unpack(w)), "step")

    def packed(self, returned: Any, name: str) -> Array:
        """The parameters that a function returned, if they have the right names and shapes."""
        try:
            return self.space.pack(returned)
        except InputError as error:
            raise Unusable(f"{name} returned {error}") from None

    def objective(self, w: Array) -> float:
        if not math.isfinite(w.sum()) or (self.guards_itself and not self.allows(w)):
            return math.nan
        try:
            return self.value(w)
        except (Fault, Collapsed) as error:
            self.error = error
            return math.nan

    def step_into(self, w: Array, out: Array) -> None:
        try:
            self.error, out[:] = None, self.step(w)
        except (Fault, Collapsed) as error:
            self.error, out[:] = error, math.nan

    def allows(self, w: Array) -> bool:
        if any(part.constraint.complaint(part.of(w), 1e-5) for part in self._matrices):
            return False
        with suppress(Fault, Collapsed):
            return "feasible" not in self.functions or self.says("feasible", w)
        return False

    def why_infeasible(self, w: Array) -> str:
        """The declared constraint that is broken beyond rounding, or ""."""
        if cause := self.space.complaint(w, max(ROUNDING, 50 * self.precision)):
            return cause
        is_refused = "feasible" in self.functions and not self.says("feasible", w)
        return "feasible returned False" if is_refused else ""

    @cached_property
    def precision(self) -> float:  # type: ignore[override]
        def stepped(share: float) -> list[Array]:
            after = self.step(self.space.shaken(self.example, share, 0))
            return [after[part.where] for part in self.space.parts]

        def valued(share: float) -> list[Array]:
            return [np.array([self.value(self.space.shaken(self.example, share, 0))])]

        is_far = any(map(is_far_from_origin, float_arrays(self.data)))
        with suppress(Fault, Collapsed), np.errstate(all="ignore"):
            for results in (stepped, valued):
                if computes_in_single(results, is_far):
                    return SINGLE
        return DOUBLE

    def magnitude(self, value: float) -> float:
        """A value near 0 may be a difference of large terms, whose size the start shows."""
        return abs(value) + 1e-4 * self._first_size

    def allowed_rise(self, value: float) -> float:
        """The largest rise from this value that is not a fault of the step."""
        return max(RISE, 100 * self.precision) * self.magnitude(value) + self.model.slack

    def on(self, data: Data) -> "Caller":
        """The same model on other data."""
        return Caller(self.model, self.named(self.example), data, self.precision)

    def last_error(self) -> str:
        return f": {self.error}" if self.error else ""

    def _draw(self, rng: np.random.Generator, kind: str | None) -> Array:
        if self.starts:
            return super()._draw(rng, kind)
        HEARTBEAT.beat()
        try:
            w = self.packed(self.model.start(rng, self._vault), "start")
        except Unusable as error:
            raise InputError(f"{error}, as an earlier start had") from None
        if complaint := self.complaint(w):
            raise InputError(f"start breaks a constraint: {complaint}")
        return w

    def _step(self, params: Params) -> Any:
        return self.call("step", params, *self._rng)

    @cached_property
    def _first_size(self) -> float:
        return float(np.nan_to_num(abs(self.objective(self.example)), posinf=0.0))

    def _with_true_types(self, example: Params) -> Params:
        """Numbers are whole if the step returns them so. A start of 1 may only mean 1.0."""
        if all(array.dtype.kind == "f" for *_, array in arrays_in(example)):
            return example
        after = example
        with suppress(Fault, Collapsed, InputError), np.errstate(all="ignore"):
            after = self.model.checked(self._step(self.model.checked(example, "")), "")
        return {key: _typed_like(value, after.get(key, value)) for key, value in example.items()}


def _typed_like(start: Any, after: Any) -> Any:
    if isinstance(start, list):
        is_alike = isinstance(after, list) and len(after) == len(start)
        return list(map(_typed_like, start, after)) if is_alike else start
    is_whole = isinstance(after, list) or after.dtype.kind != "f"
    return start if is_whole else start.astype(float)

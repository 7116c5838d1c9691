"""A model on its data, with its parameters packed into one vector: what the algorithms work on."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from hrem_core.model.data import Data
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.precision import DOUBLE
from hrem_core.model.space import Params, Space

BOX_STARTS = ("box", "small")


class PackedModel:
    """The parts that our compiled models and users' models share."""

    # `objective(w)` and `step_into(w, out)`. A step that breaks down fills `out` with NaN.
    kernels: Any
    space: Space
    data: Data
    functions: dict[str, Callable[..., Any]]  # on named parameters, as in `Model`
    nonnegative = likelihood = False
    guards_itself = False  # whether its objective is NaN wherever `allows` is false
    precision = DOUBLE  # the machine epsilon that it computes with
    collapse_rule = ""  # how a degenerate fit is told; empty if the model cannot collapse
    guesses: tuple[str, ...] = ()  # what the door had to guess, as sentences
    starts: tuple[str, ...] = ()  # the kinds of start that it has beside its default

    @property
    def is_compiled(self) -> bool:
        return self.kernels is not self

    def walk(self, w: Array) -> list[Array]:
        """The point and up to three steps from it, as long as they are finite."""
        points = [w]
        for _ in range(3):
            self.kernels.step_into(points[-1], after := np.empty_like(w))
            if not np.isfinite(after).all() or not math.isfinite(self.kernels.objective(after)):
                break
            points.append(after)
        return points

    def draw(self, rng: np.random.Generator, kind: str | None = None) -> Array:
        """A start. A kind that the model does not have stands for its default."""
        return self._draw(rng, kind if kind in self.starts else None)

    def require_start(self, kind: str | None) -> None:
        if kind not in (None, *BOX_STARTS, *self.starts):
            raise unknown_name("start", str(kind), self.starts or BOX_STARTS)

    def _draw(self, rng: np.random.Generator, kind: str | None) -> Array:
        lower, upper = self.space.lower, self.space.upper
        if kind == "small":
            return np.minimum(np.maximum(rng.standard_normal(lower.size), lower), upper)
        return np.minimum(lower + (upper - lower) * rng.random(lower.size), upper)

    def units(self, w: Array) -> Array:
        """The scale of each entry, so that an accelerator does not depend on units."""
        if self.space.is_box:
            return np.maximum(self.space.upper - self.space.lower, 1e-300)
        units = np.empty_like(w)
        for where in (part.where for part in self.space.parts):
            is_real = np.isinf(self.space.lower[where]).all()
            spread = np.ptp(w[where]) if is_real and w[where].size else 0.0
            units[where] = spread or np.abs(w[where]).max(initial=0.0) or 1.0
        return np.where(self.space.held, np.inf, units)

    def magnitude(self, value: float) -> float:
        """The size of the terms in this value of the objective, which sets its rounding."""
        return 1 + abs(value)

    def has_collapsed(self, before: Array, after: Array) -> bool:
        """Whether the step from `before` gave a degenerate fit, or broke down on reaching one."""
        return False

    def is_bounded_at(self, w: Array) -> bool:
        """Whether a degenerate fit is only ruled out, and no fall without bound."""
        return False

    def allows(self, w: Array) -> bool:
        """Whether a point that keeps the bounds and the sums is fit to be evaluated."""
        return True

    def make_feasible(self, leap: Array, anchor: Array) -> bool:
        """Cut a leap back to the constraints. Returns whether it is then fit to be evaluated."""
        self.space.pull_inside(leap, anchor)
        return bool(np.isfinite(leap).all()) and self.allows(leap)

    def confirm_failure(self, w: Array, rise: float) -> bool:
        """Whether the step from w is at fault, given that it rose by this much or gave NaN."""
        return rise > 1e-9 * self.magnitude(self.kernels.objective(w))

    def last_error(self) -> str:
        """The exception behind the last NaN, as the end of a sentence."""
        return ""

    def complaint(self, w: Array) -> str:
        """The declared constraint that w breaks, or ""."""
        return self.space.complaint(w, 1e-5)

    def call(self, name: str, first: Any) -> Any:
        """One of the model's functions on named parameters, such as `posterior`."""
        if name not in self.functions:
            raise InputError(f"this algorithm needs {name}, which the model does not define")
        return self.functions[name](first, dict(self.data))

    def shares(self, params: Params) -> Array | None:
        """The posterior, if the model has one that shares each row out among components."""
        with suppress(Fault, Excused, InputError, TypeError, ValueError):
            found = np.array(self.call("posterior", params), float)
            if found.ndim == 2 and (found >= 0).all() and np.allclose(found.sum(1), 1, atol=1e-4):
                return found
        return None

    def named(self, w: Array) -> Params:
        return self.space.unpack(w)

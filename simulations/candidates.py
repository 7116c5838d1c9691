"""A candidate's functions as metered algorithms.

No value that a candidate reports is believed: the harness computes K at the points it hands back.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hrem_core.algorithms.em import LEAST_FALL
from hrem_core.contract import Array, Options, is_final_point
from hrem_core.settings import SIGMA_SHARE
from simulations.meter import Meter


def em_step(
    step: Callable[..., Any], model: Any, w0: Array, meter: Meter, rng: np.random.Generator
) -> str:
    """Repeat the candidate's step until it stalls, at one pass a step like the reference."""
    w, value, fall = w0, meter.objective(w0), math.inf
    while fall >= LEAST_FALL:
        meter.charge()
        meter.iteration += 1
        w = _point(step(w.copy(), model.problem.copy()), w0)
        if not meter.contains(w):
            raise ValueError("em_step returned a point outside the box, or with a NaN")
        before, value = value, model.objective(w)
        meter.record(value)
        fall = before - value
    return "stalled" if fall > -1e-9 else "em-failed"


def solis_wets(search: Callable[..., Any], *arguments: Any, **settings: Any) -> str:
    """Run the candidate's `solis_wets`."""
    return _Search(*arguments, **settings).run(search, with_em=False)


def hrem(search: Callable[..., Any], *arguments: Any, **settings: Any) -> str:
    """Run the candidate's `hrem`."""
    run = _Search(*arguments, **settings)
    stop, epsilon = run.run(search, with_em=True), run.options.epsilon
    # The paper stops at K < epsilon, which proves nothing where the objective may be negative.
    # There the candidate goes on from its best point, with the objective shifted above zero.
    may_be_negative = not getattr(run.model, "nonnegative", False)
    while may_be_negative and -math.inf < run.meter.best + run.shift < epsilon:
        run.shift = 1 + epsilon + 2 * abs(run.meter.best)
        stop = run.run(search, with_em=True)
    return stop


class _Search:
    def __init__(
        self, model: Any, w0: Array, meter: Meter, rng: np.random.Generator, **settings: float
    ) -> None:
        self.model, self.best, self.meter = model, w0, meter
        self.lower, self.upper = np.array(model.lower, float), np.array(model.upper, float)
        width = self.upper - self.lower
        # A candidate takes one sigma, and the default is a share of each coordinate's width.
        # So it works in units in which all widths are equal; a perceptron's already are.
        self.unit = np.ones_like(width)
        if "sigma" not in settings:
            np.divide(width, width.max(), out=self.unit, where=width > 0)
            settings["sigma"] = SIGMA_SHARE * float(width.max())
        self.box = self.lower / self.unit, self.upper / self.unit
        self.options = Options(int(rng.integers(2**31)), meter.budget, **settings)
        self.yields = False
        self.shift = 0.0
        self.credit(w0)

    def run(self, search: Callable[..., Any], with_em: bool) -> str:
        meter, self.yields = self.meter, False
        began = meter.passes
        given = (self.objective, self.em_step) if with_em else (self.objective,)
        returned = search(*given, self.best / self.unit, *np.array(self.box), self.options)
        self.yields = isinstance(returned, Iterator)
        spent, last = began, b""
        for point in [returned] if is_final_point(returned) else returned:
            if self.yields and meter.passes == spent:
                meter.charge()  # an iteration costs at least one pass
            spent = meter.passes
            meter.iteration += self.yields
            point = _point(point, self.unit)
            if point.tobytes() != last:
                last = point.tobytes()
                if (w := self._in_model_units(point)) is None:
                    raise ValueError("it handed back a point outside the box, or with a NaN")
                self.credit(w)
        return "budget" if meter.passes == meter.budget else "returned"

    def objective(self, point: Any) -> float:
        self.meter.charge()
        if (w := self._in_model_units(_point(point, self.unit))) is None:
            return math.inf
        # A search that yields is credited with what it yields. One that only returns may be
        # stopped before it can, so it is credited with the best point that it has tried.
        return self.shift + (float(self.model.objective(w)) if self.yields else self.credit(w))

    def credit(self, w: Array) -> float:
        """Evaluate a point, and count it for the run."""
        if (value := float(self.model.objective(w.copy()))) < self.meter.best:
            self.best = w
            self.meter.record(value)
        return value

    def em_step(self, point: Any) -> Array:
        self.meter.charge()
        if (w := self._in_model_units(_point(point, self.unit))) is None:
            raise ValueError("it called em_step outside the box, or with a NaN")
        return np.asarray(self.model.em_step(w), float) / self.unit

    def _in_model_units(self, point: Array) -> Array | None:
        if not ((self.box[0] <= point) & (point <= self.box[1])).all():
            return None
        return np.minimum(np.maximum(point * self.unit, self.lower), self.upper)


def _point(given: Any, like: Array) -> Array:
    point = np.array(given, float)
    if point.shape != like.shape:
        raise ValueError(f"expected a point of shape {like.shape}, not {point.shape}")
    return point

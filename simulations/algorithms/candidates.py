"""A candidate's functions as algorithms on a problem.

No value that a candidate reports is believed: the harness computes K at the points it hands back.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from hrem_core.contract import Array, Options, is_final_point
from hrem_core.model.space import Params
from hrem_core.paper.em import LEAST_FALL
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from hrem_core.running.result import Phase, Stop
from hrem_core.running.settings import SIGMA_SHARE
from simulations.algorithms.box import Box


def em_step(
    step: Callable[..., Any], problem: Problem, params: Params, rng: np.random.Generator
) -> None:
    """Repeat the candidate's step until it stalls, at one pass a step like the reference."""
    point, box, problem.phase = problem.point(params), Box(problem), Phase.EM
    data = problem.model.perceptron_data  # type: ignore[attr-defined]
    while problem.stop == Stop.RUNNING:
        problem.trial[:] = _checked(step(point.w.copy(), data.copy()), point.w)
        if not box.contains(problem.trial):
            raise ValueError("em_step returned a point outside the box, or with a NaN")
        if not problem.take_step(point) >= LEAST_FALL:
            problem.stop = Stop.STALLED
        problem.end_call()


def solis_wets(search: Callable[..., Any], *arguments: Any, **settings: Any) -> None:
    """Run the candidate's `solis_wets`."""
    _Search(*arguments, **settings).run(search, with_em=False)


def hrem(search: Callable[..., Any], *arguments: Any, **settings: Any) -> None:
    """Run the candidate's `hrem`."""
    run = _Search(*arguments, **settings)
    run.run(search, with_em=True)
    # The paper stops at K < epsilon, which proves nothing where the objective may be negative.
    # There the candidate goes on from its best point, with the objective shifted above zero.
    epsilon = run.options.epsilon
    while not run.problem.model.nonnegative and -math.inf < run.best.value + run.shift < epsilon:
        run.shift = 1 + epsilon + 2 * abs(run.best.value)
        run.run(search, with_em=True)


class _Search:
    def __init__(
        self, problem: Problem, params: Params, rng: np.random.Generator, **settings: float
    ) -> None:
        self.problem, self.box = problem, Box(problem)
        self.best = Point(self.box.locate(problem.first.w), problem.first.value)
        width = self.box.upper - self.box.lower
        # The contract has one sigma, and the default is a share of each coordinate's width. So
        # a candidate works in units in which all widths are equal; a perceptron's already are.
        self.unit = np.ones_like(width)
        if "sigma" not in settings:
            np.divide(width, width.max(), out=self.unit, where=width > 0)
            settings["sigma"] = SIGMA_SHARE * float(width.max())
        self.ends = self.box.lower / self.unit, self.box.upper / self.unit
        self.options = Options(int(rng.integers(2**31)), problem.budget, **settings)
        self.yields, self.shift = False, 0.0
        self.paid = {(self.best.w / self.unit).tobytes()}  # points whose K has been paid for

    def run(self, search: Callable[..., Any], with_em: bool) -> None:
        problem, self.yields = self.problem, False
        spent, last = problem.passes, b""
        given = (self.objective, self.em_step) if with_em else (self.objective,)
        returned = search(*given, self.best.w / self.unit, *np.array(self.ends), self.options)
        self.yields = isinstance(returned, Iterator)
        for point in [returned] if is_final_point(returned) else returned:
            if self.yields and problem.passes == spent:
                self.charge()  # an iteration costs at least one pass
            spent, point = problem.passes, _checked(point, self.unit)
            problem.iterations += self.yields
            if point.tobytes() != last:
                last = point.tobytes()
                if (z := self._in_box(point)) is None:
                    raise ValueError("it handed back a point outside the box, or with a NaN")
                self.credit(z)

    def objective(self, point: Any) -> float:
        point = _checked(point, self.unit)
        if point.tobytes() not in self.paid:
            self.charge()
        self.paid.clear()
        if (z := self._in_box(point)) is None:
            return math.inf
        # A search that yields is credited with what it yields. One that only returns may be
        # stopped before it can, so it is credited with the best point that it has tried.
        value = self.problem.kernels.objective(self.box.place(z)) if self.yields else self.credit(z)
        return self.shift + value

    def em_step(self, point: Any) -> Array:
        """As for the built-in em, the pass covers the objective at the result too."""
        self.charge()
        if (w := self._in_box(_checked(point, self.unit))) is None:
            raise ValueError("it called em_step outside the box, or with a NaN")
        self.problem.kernels.step_into(w, after := np.empty_like(w))
        self.paid = {(after / self.unit).tobytes()}
        return after / self.unit

    def charge(self) -> None:
        self.take_stock()
        self.problem.require_running()
        self.problem.charge(1)

    def credit(self, z: Array) -> float:
        """Evaluate a point, and count it for the run."""
        if (value := self.problem.kernels.objective(w := self.box.place(z))) < self.best.value:
            self.best = Point(z, value)
            self.problem.credit(w, value)
            self.take_stock()
            if self.problem.stop == Stop.TARGET:
                self.problem.require_running()
        return value

    def take_stock(self) -> None:
        self.problem.make_room()
        self.problem.take_stock()

    def _in_box(self, point: Array) -> Array | None:
        if not ((self.ends[0] <= point) & (point <= self.ends[1])).all():
            return None
        return np.minimum(np.maximum(point * self.unit, self.box.lower), self.box.upper)


def _checked(given: Any, like: Array) -> Array:
    point = np.array(given, float)
    if point.shape != like.shape:
        raise ValueError(f"expected a point of shape {like.shape}, not {point.shape}")
    return point

"""em with squared extrapolation (SQUAREM; Varadhan and Roland, 2008)."""

import math

import numpy as np
from numpy.random import Generator

from hrem_core.contract import Array
from hrem_core.methods.accelerated import Accelerated, accelerated, descend
from hrem_core.model.descent import leap_along
from hrem_core.model.space import Params
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem

GROWTH = 4.0  # of the longest leap, after one that was cut short and succeeded
UPHILL = 0.1  # how far a leap may rise, as a share of all that the descent has gained


class Squarem:
    """Two em steps, then a leap along the curve through them."""

    def __init__(self, size: int) -> None:
        self.units = np.empty(size)

    def forget(self, value: float) -> None:
        self.slack = 0.0  # how far uphill a leap may go
        self.previous: Array | None = None  # the point whose em step is the present one
        self.longest = GROWTH
        self.has_leapt = False
        self.first_value = self.lowest = value
        self.leaps = 0

    def propose(self, point: Point, stepped: Array, leap: Array) -> bool:
        w, previous = point.w, self.previous
        # The step after a leap only damps its errors, so the next curve begins after that.
        self.previous = w.copy() if previous is None and not self.has_leapt else None
        self.has_leapt = False
        if previous is None:
            return False
        leap[:], self.length = leap_along(previous, w, stepped, self.units, self.longest)
        if not self.length > 1.01:
            self.longest = max(self.longest, GROWTH)
            return False
        # A leap that lands a little uphill is usually repaired by the step after it.
        self.lowest, self.leaps = min(self.lowest, point.value), self.leaps + 1
        allowed = UPHILL * (self.first_value - self.lowest) / max(1, self.leaps / 20) ** 3
        self.slack = self.lowest + allowed - point.value
        return True

    def learn(self, is_taken: bool) -> None:
        self.has_leapt = is_taken
        if not is_taken:
            self.longest = max(1.0, self.length / GROWTH)
        elif math.isclose(self.length, self.longest):
            self.longest *= GROWTH


def with_squarem(problem: Problem, point: Point) -> Accelerated:
    return accelerated(problem, point, Squarem(point.w.size))


def squarem(problem: Problem, params: Params, rng: Generator) -> None:
    descend(problem, with_squarem(problem, problem.point(params)), rng)

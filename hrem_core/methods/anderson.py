"""em with damped, restarted Anderson acceleration."""

import math

import numpy as np
from numpy.random import Generator

from hrem_core._jit.decorators import entry_point
from hrem_core._jit.quadratic import minimise_in_box
from hrem_core._jit.state import compiled, state
from hrem_core._jit.vectors import dot
from hrem_core.contract import Array
from hrem_core.methods.accelerated import Accelerated, accelerated, descend
from hrem_core.model.space import Params
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem

MEMORY = 5  # differences of steps that a leap is fitted to
FIRST_DAMPING, LEAST_DAMPING = 1e-2, 1e-14
FIRST_REACH = 2.0  # of a leap away from a saddle, in em steps


@state
class Anderson:
    """Leaps to the mixture of the last em steps whose mixed residuals are smallest."""

    units: Array
    steps: Array  # their last differences, in a ring; and in the last row the last step itself
    residuals: Array  # likewise
    space: Array  # scratch, for the least squares
    seen: int = 0  # steps
    damping: float = FIRST_DAMPING
    reach: float = FIRST_REACH
    slack: float = 0.0  # how far uphill a leap may go

    @compiled
    def forget(self, value: float) -> None:
        self.seen, self.damping, self.reach = 0, FIRST_DAMPING, FIRST_REACH

    @compiled
    def propose(self, point: Point, stepped: Array, leap: Array) -> bool:
        """Set the leap, given em's step from the point. Returns whether there is one."""
        return _propose(self, point.w, stepped, leap)

    @compiled
    def learn(self, is_taken: bool) -> None:
        if is_taken:
            self.damping, self.reach = max(self.damping / 10, LEAST_DAMPING), 2 * self.reach
        else:  # restart from the last step
            self.seen, self.damping, self.reach = 1, 10 * self.damping, FIRST_REACH


@entry_point
def _propose(rule: Anderson, w: Array, stepped: Array, leap: Array) -> bool:
    steps, changes, space = rule.steps, rule.residuals, rule.space
    residual, at, kept = changes[MEMORY], (rule.seen - 1) % MEMORY, min(rule.seen, MEMORY)
    for j in range(w.size):
        new = (stepped[j] - w[j]) / rule.units[j]
        steps[at, j], changes[at, j] = stepped[j] - steps[MEMORY, j], new - residual[j]
        steps[MEMORY, j], residual[j] = stepped[j], new
    size = dot(residual, residual)
    rule.seen = rule.seen + 1 if math.isfinite(size) else 0
    if rule.seen < 2:
        return False
    gram, slope, zeros, shares, trace = space[:MEMORY], space[-1], space[-2], space[-3], 0.0
    for i in range(MEMORY):
        slope[i] = -dot(changes[i], residual) if i < kept else 0.0
        for j in range(i + 1):
            gram[i, j] = dot(changes[i], changes[j]) if i < kept else 0.0
        trace += gram[i, i]
    for i in range(MEMORY):
        gram[i, i] += rule.damping * size + 1e-14 * trace + 1e-300
    minimise_in_box(gram, slope, zeros, math.inf, shares, space[MEMORY:])
    onward = length = 0.0
    for j in range(w.size):
        leap[j] = stepped[j]
        for i in range(kept):
            leap[j] -= shares[i] * steps[i, j]
        move = (leap[j] - w[j]) / rule.units[j]
        onward, length = onward + move * residual[j], length + move * move
    if onward < 0:  # The fixed point lies behind, so it is a saddle that em is leaving. Leap away.
        share = min(1.0, rule.reach * math.sqrt(size / length))
        for j in range(w.size):
            leap[j] = stepped[j] - share * (leap[j] - w[j])
    return True


def with_anderson(problem: Problem, point: Point) -> Accelerated:
    steps, residuals = np.zeros((2, MEMORY + 1, point.w.size))
    rule = Anderson(np.empty_like(point.w), steps, residuals, np.zeros((2 * MEMORY + 5, MEMORY)))
    return accelerated(problem, point, rule)


def anderson(problem: Problem, params: Params, rng: Generator) -> None:
    descend(problem, with_anderson(problem, problem.point(params)), rng)

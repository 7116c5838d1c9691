"""What the accelerators share: leaps that keep the constraints, and em's step to fall back on."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from hrem_core._jit.decorators import jitable
from hrem_core._jit.links import Callback
from hrem_core._jit.state import compiled, state
from hrem_core.contract import Array
from hrem_core.paper.em import LEAST_FALL
from hrem_core.running.driver import Loop
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from hrem_core.running.result import Phase, Stop


@state
class Accelerated:
    """One descent. Each point that is evaluated costs a pass, which also gives its em step."""

    point: Point
    rule: Any  # `Anderson` or `Squarem`, which proposes the leaps
    measure: Callback  # sets the rule's units from the point
    stepped: Array  # em's step from the point
    leap: Array
    has_failed: bool = False  # whether the last leap did, so that `stepped` is next
    must_step: bool = False

    @compiled
    def start_over(self) -> None:
        """Forget the steps so far, since the point has been moved."""
        self.measure.call()
        self.rule.forget(self.point.value)
        self.has_failed = self.must_step = False

    @compiled
    def advance(self, problem: Problem, enough: float) -> float:
        """Spend one pass. Returns the fall of a plain em step, and infinity for a leap.

        A leap that does not gain `enough` is followed by a plain step.
        """
        point, leap, kernels, problem.phase = self.point, self.leap, problem.kernels, Phase.EM
        can_leap = False
        if not self.has_failed:
            kernels.step_into(point.w, self.stepped)
            can_leap = self.rule.propose(point, self.stepped, leap) and not self.must_step
        self.has_failed = self.must_step = False
        if not (can_leap and kernels.make_feasible(leap, self.stepped)):
            problem.trial[:] = self.stepped
            return problem.take_step(point)
        value = problem.evaluate(leap)
        self.has_failed = not value < point.value + self.rule.slack
        self.rule.learn(not self.has_failed)
        if not self.has_failed:
            # Only a plain step can show that the descent has settled, or that it has stalled.
            settling = problem.probation.settling
            is_pending = problem.probation.applies and value < problem.best.value - settling
            least = settling if is_pending else max(enough, least_fall(value))
            self.must_step = abs(point.value - value) <= least
            point.move_to(leap, value)
            problem.strayed = True
        return math.inf


def accelerated(problem: Problem, point: Point, rule: Any) -> Accelerated:
    model = problem.model

    def measure() -> float:
        rule.units[:] = model.units(point.w)
        return 0.0

    descent = Accelerated(point, rule, Callback(measure), *np.empty((2, point.w.size)))
    descent.start_over()
    return descent


@jitable
def least_fall(value: float) -> float:
    """A descent has stalled once its falls are lost in the rounding of the objective."""
    return LEAST_FALL * (1 + abs(value))


@jitable
def iterate(problem: Problem, descent: Accelerated, rng: Generator) -> None:
    if not descent.advance(problem, 0.0) >= least_fall(descent.point.value):
        problem.stop = Stop.STALLED


descend = Loop(iterate)

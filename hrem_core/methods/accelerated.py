"""What the accelerators share: leaps that keep the constraints, and em's step to fall back on."""

import math

import numpy as np

from hrem_core.contract import Array
from hrem_core.paper.em import LEAST_FALL
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from hrem_core.running.result import Phase, Stop


class Accelerated:
    """One descent. Each point that is evaluated costs a pass, which also gives its em step."""

    def __init__(self, problem: Problem, point: Point) -> None:
        self.point = point
        self.start_over(problem)

    def start_over(self, problem: Problem) -> None:
        """Forget the steps so far, since the point has been moved."""
        self.units = problem.model.units(self.point.w)
        self.slack = 0.0  # how far uphill a leap may go
        self._fallback: Array | None = None  # em's step from the point, after a leap that failed
        self._must_step = False

    def propose(self, stepped: Array) -> Array | None:
        """Where to leap, given em's step from the point; None to take that step."""
        raise NotImplementedError

    def learn(self, is_taken: bool) -> None:
        """Hear how the last leap went."""

    def advance(self, problem: Problem, enough: float = 0.0) -> float:
        """Spend one pass. Returns the fall of a plain em step, and infinity for a leap.

        A leap that does not gain `enough` is followed by a plain step.
        """
        point, model, problem.phase = self.point, problem.model, Phase.EM
        if self._fallback is not None:
            problem.trial[:], self._fallback = self._fallback, None
            return problem.take_step(point)
        problem.kernels.step_into(point.w, problem.trial)
        leap = (
            self.propose(stepped := problem.trial.copy())
            if math.isfinite(problem.trial.sum())
            else None
        )
        if leap is not None:
            model.space.pull_inside(leap, stepped)
        if leap is None or self._must_step or not np.isfinite(leap).all() or not model.allows(leap):
            self._must_step = False
            return problem.take_step(point)
        value = problem.evaluate(leap)
        self.learn(is_taken := value < point.value + self.slack)
        if is_taken:
            # Only a plain step can show that the descent has settled, or that it has stalled.
            is_ahead = value < problem.best.value - problem.settling
            is_pending = problem.probation.applies and is_ahead
            least = problem.settling if is_pending else max(enough, least_fall(value))
            self._must_step = abs(point.value - value) <= least
            point.move_to(leap, value)
            problem.strayed = True
        else:
            self._fallback = stepped
        return math.inf


def least_fall(value: float) -> float:
    """A descent has stalled once its falls are lost in the rounding of the objective."""
    return LEAST_FALL * (1 + abs(value))


def descend(problem: Problem, descent: Accelerated) -> None:
    """Go on until em stalls."""
    while problem.stop == Stop.RUNNING:
        if not descent.advance(problem) >= least_fall(descent.point.value):
            problem.stop = Stop.STALLED
        problem.end_call()

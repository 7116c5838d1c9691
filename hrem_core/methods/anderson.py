"""em with damped, restarted Anderson acceleration."""

import numpy as np
from numpy.random import Generator
from scipy.linalg.lapack import dposv

from hrem_core.contract import Array
from hrem_core.methods.accelerated import Accelerated, descend
from hrem_core.model.space import Params
from hrem_core.running.problem import Problem

MEMORY = 5  # differences of steps that a leap is fitted to
FIRST_DAMPING, LEAST_DAMPING = 1e-2, 1e-14
FIRST_REACH = 2.0  # of a leap away from a saddle, in em steps


class Anderson(Accelerated):
    """Leaps to the mixture of the last em steps whose mixed residuals are smallest."""

    def start_over(self, problem: Problem) -> None:
        super().start_over(problem)
        self.steps: list[Array] = []
        self.residuals: list[Array] = []
        self.damping, self.reach = FIRST_DAMPING, FIRST_REACH

    def propose(self, stepped: Array) -> Array | None:
        residual = (stepped - self.point.w) / self.units
        self.steps = [*self.steps[-MEMORY:], stepped]
        self.residuals = [*self.residuals[-MEMORY:], residual]
        if len(self.steps) < 2:
            return None
        steps, residuals, size = np.array(self.steps), np.array(self.residuals), residual @ residual
        changes = residuals[1:] - residuals[:-1]
        gram = changes @ changes.T
        gram.flat[:: len(gram) + 1] += self.damping * size + 1e-14 * gram.trace() + 1e-300
        leap = stepped - dposv(gram, changes @ residual)[1] @ (steps[1:] - steps[:-1])
        move = (leap - self.point.w) / self.units
        if move @ residual >= 0:
            return leap
        # The fixed point lies behind, so it is a saddle that em is leaving. Leap away from it.
        return stepped - (leap - self.point.w) * min(
            1.0, self.reach * (size / (move @ move)) ** 0.5
        )

    def learn(self, is_taken: bool) -> None:
        if is_taken:
            self.damping, self.reach = max(self.damping / 10, LEAST_DAMPING), 2 * self.reach
        else:  # restart from the last step
            self.damping, self.reach = 10 * self.damping, FIRST_REACH
            del self.steps[:-1], self.residuals[:-1]


def anderson(problem: Problem, params: Params, rng: Generator) -> None:
    descend(problem, Anderson(problem, problem.point(params)))

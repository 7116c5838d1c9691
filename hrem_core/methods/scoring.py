"""hrem-plus's descent on a perceptron: damped Fisher scoring, which is Amari's natural gradient.

Steps are measured by how far they move the units' activations, so the scale of the inputs does
not matter. Every step is taken, also uphill: the next one usually corrects it, which follows a
curved valley in fewer passes than going back does.
"""

import math

import numpy as np

from hrem_core._jit.links import Link
from hrem_core._jit.quadratic import minimise_in_box
from hrem_core._jit.state import compiled, state
from hrem_core.contract import Array
from hrem_core.models.perceptron.fisher import PLAIN, WITH_TAILS
from hrem_core.models.perceptron.starts import (
    Geometry,
    activation_sizes,
    draw_network,
    in_box,
    is_saturated,
)
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from hrem_core.running.result import Phase

MOST_WEIGHTS = 1000  # a step factorises a matrix of this size
FIRST_DAMPING = 0.005
LONGEST_STEP = 2.0  # as the root-mean-square change of any one unit's activation
SEPARATED = 0.02  # below this K, labels of 0 and 1 are taken to be separated
WINDOW = 10  # steps between two looks at a descent's pace
CATCH_UP = 0.2  # least share of its gap to the best point that a descent must close in a window
FIRST_DEMAND = 0.12  # least relative fall of K in a window, while the optimum may still be 0


@state
class Scoring:
    """A descent under way, and what its pace is judged by."""

    point: Point
    net: Geometry
    score: Link  # returns K at a point, and fills `gradient` and the lower triangle of `matrix`
    gradient: Array
    matrix: Array
    space: Array
    least_fall: float
    lowest: float  # K in this descent
    mark: float  # `lowest` a window ago
    demand: float
    rival: float = math.inf  # the best K before this descent
    damping: float = FIRST_DAMPING
    steps: int = 0
    tries: int = 0
    is_scored: bool = False  # whether gradient and matrix are those at the point

    @compiled
    def step(self, problem: Problem) -> bool:
        """One step, for one pass. Returns whether the descent is worth going on with."""
        problem.phase = Phase.LOCAL
        w, net = self.point.w, self.net
        if not self.is_scored:  # the run's start, whose pass is paid for
            if is_saturated(net, w):
                return False
            self.score.call(PLAIN, w, self.gradient)
            self.is_scored = True
        for j in range(w.size):
            for k in range(j + 1):
                self.matrix[j, k] += self.damping * net.metric[j, k]
        goal, move = problem.trial, problem.source
        minimise_in_box(self.matrix, self.gradient, w, net.bound, goal, self.space)
        move[:] = goal - w
        length = min(1.0, LONGEST_STEP / (activation_sizes(net, move)[0] + 1e-300))
        promise = 0.0
        for j in range(w.size):
            promise -= length * self.gradient[j] * move[j]
            goal[j] = in_box(goal[j] - (1 - length) * move[j], net)
        if not promise > 1e-12:
            return False
        before = self.point.value
        w[:] = goal
        self.rescore(problem)
        kept_promise = before - self.point.value > 0.12 * promise
        self.damping *= (0.25 if kept_promise else 6) * (2 if length < 1 else 1)
        self.damping = max(self.damping, 1e-10)
        return self.keeps_pace()

    @compiled
    def keeps_pace(self) -> bool:
        """Whether the descent, at its present pace, may still beat the best point by much."""
        self.lowest = min(self.lowest, self.point.value)
        self.steps += 1
        if self.steps % WINDOW:
            return True
        fall, self.mark = self.mark - self.lowest, self.lowest
        needed = CATCH_UP * max(self.lowest - self.rival, 0.0) + self.demand * self.lowest
        return fall >= needed + self.least_fall

    @compiled
    def restart(self, problem: Problem, rng: np.random.Generator) -> None:
        """Move to a fresh network, for one pass."""
        # Two descents that end level suggest that the optimum is positive, and needs patience.
        self.demand *= 0.12 if abs(self.lowest - self.rival) < 0.02 * self.lowest else 0.93
        self.rival, problem.phase = problem.best.value, Phase.SEARCH
        draw_network(self.net, rng, self.tries, self.point.w)
        self.point.value = math.inf
        self.rescore(problem)
        self.lowest = self.mark = self.point.value
        self.damping, self.steps, self.tries = FIRST_DAMPING, 0, self.tries + 1

    @compiled
    def follow(self, problem: Problem, w: Array, value: float) -> bool:
        """A probe needs no descent to count on a perceptron, so this one goes on."""
        return False

    @compiled
    def rescore(self, problem: Problem) -> None:
        problem.charge(1)
        job = WITH_TAILS if self.point.value < SEPARATED else PLAIN
        self.point.value, self.is_scored = self.score.call(job, self.point.w, self.gradient), True
        problem.credit(self.point.w, self.point.value)


def begin(point: Point, net: Geometry, score: Link, matrix: Array, least_fall: float) -> Scoring:
    d = point.w.size
    arrays = np.empty(d), matrix, np.empty((d + 2, d))
    return Scoring(point, net, score, *arrays, least_fall, point.value, point.value, FIRST_DEMAND)

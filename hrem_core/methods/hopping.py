"""hrem-plus's descents on any model but the perceptron: accelerated em, hopping between optima."""

import math
from typing import Any

import numpy as np
from numpy.random import Generator

from hrem_core._jit.links import Callback
from hrem_core._jit.state import compiled, state
from hrem_core.contract import Array
from hrem_core.methods.anderson import with_anderson
from hrem_core.methods.hops import Hops
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem

WINDOW = 4  # passes over which a descent's pace is measured
HORIZON = 24  # it is given up if this many more passes at that pace would not reach its rival
PATIENCE = 4  # moves that may fail in a row, for each component, before a fresh start
LOOSE = 100  # times the problem's `settling`: optima that are this close count as one
FIRST_STARTS = 5  # before the first move, since on many problems one of them succeeds


@state
class Hopping:
    """Descends from fresh starts, and from moves away from the best optimum since the last one."""

    descent: Any  # an `Accelerated`
    home: Point  # that optimum
    # The methods of `Hops`.
    draw: Callback
    move: Callback
    k: int  # components, or 0 if the model allows no moves
    starts_due: int  # before the first move
    least_fall: float
    values: Array  # the last along the descent, in a ring
    steps: int = 0
    rival: float = math.inf  # what the descent must beat
    moves: int = 0  # from this home

    @compiled
    def step(self, problem: Problem) -> bool:
        """One pass. Returns whether the descent is worth going on with."""
        point, probation = self.descent.point, problem.probation
        if not point.value < math.inf:
            return False
        self.values[self.steps % WINDOW] = point.value
        fall, self.steps = self.descent.advance(problem, 0.0), self.steps + 1
        if math.isnan(fall):
            return False
        earlier = self.values[self.steps % WINDOW] if self.steps >= WINDOW else math.inf
        value, pace = point.value, (earlier - point.value) / WINDOW
        if value <= problem.best.value:  # the best so far is finished properly
            is_done = fall < max(self.least_fall, 1e-13 * abs(value))
        else:
            is_done = min(fall, pace) < LOOSE * probation.settling
        if is_done and value < self.rival and not probation.collapses(point.w, point.w):
            self.home.move_to(point.w, value)
            self.moves = 0
        return not is_done and value - HORIZON * pace < self.rival

    @compiled
    def restart(self, problem: Problem, rng: Generator) -> None:
        """Begin the next descent: after a move if there is a home to move from, else afresh."""
        if self.moves >= PATIENCE * self.k > 0:
            self.home.value, self.moves = math.inf, 0
        is_fresh = self.k < 2 or self.starts_due > 0 or self.home.value == math.inf
        if is_fresh:
            self.starts_due, passes = self.starts_due - 1, self.draw.call()
        else:
            self.moves, passes = self.moves + 1, self.move.call()
        problem.charge(int(passes))
        problem.begin_at(self.descent.point, self.descent.point.w)
        problem.strayed = not is_fresh or passes > 0  # the model's own starts cost nothing
        self.set_out(self.home.value if self.k > 1 else problem.best.value, problem)

    @compiled
    def follow(self, problem: Problem, w: Array, value: float) -> bool:
        """Descend from a probe that is better than the best point, unless this descent is too."""
        is_lower = value < self.descent.point.value
        if is_lower:
            self.descent.point.move_to(w, value)
            self.set_out(self.home.value, problem)
        return is_lower

    @compiled
    def set_out(self, rival: float, problem: Problem) -> None:
        self.descent.start_over()
        self.rival, self.steps = rival - LOOSE * problem.probation.settling, 0


def begin(problem: Problem, point: Point, least_fall: float, rng: Generator) -> Hopping:
    home = Point(point.w.copy(), math.inf)
    hops = Hops(problem.model, point.w, home.w, rng)
    descent, draw, move = with_anderson(problem, point), Callback(hops.draw), Callback(hops.move)
    due = 0 if hops.is_many else FIRST_STARTS - 1
    hopping = Hopping(descent, home, draw, move, hops.k, due, least_fall, np.empty(WINDOW))
    if hops.is_many:  # the given start gets one step, and then competes to be regrouped
        hopping.rival = -math.inf
    return hopping

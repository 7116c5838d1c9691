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
HORIZON = 12  # it is given up if this many more passes at that pace would not reach its rival
PATIENCE = 4  # moves that may fail in a row, for each component, before a fresh start
LOOSE = 100  # times the problem's `settling`: optima that are this close count as one
FIRST_STARTS = 3  # before the first move, since on many problems one of them succeeds
MANY = 6  # components, from which on a fresh start seldom succeeds and regrouping pays
ROUGH = 8  # passes from a fresh start, after which so many components are regrouped


@state
class Hopping:
    """Descends from fresh starts, and from moves away from the best optimum since the last one."""

    descent: Any  # an `Accelerated`
    home: Point  # that optimum
    # The methods of `Hops`.
    draw: Callback
    move: Callback
    regroup_home: Callback
    regroup_here: Callback
    k: int  # components, or 1 if the model allows no moves
    is_many: bool
    least_fall: float
    values: Array  # the last along the descent, in a ring
    steps: int = 0
    rival: float = math.inf  # what the descent must beat
    starts: int = 1
    failures: int = 0
    is_fresh: bool = True  # whether the descent is from a fresh start
    is_rough: bool = False  # whether it was interrupted, to be regrouped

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
            self.failures = 0
        self.is_rough = self.is_fresh and self.is_many and not is_done and self.steps >= ROUGH
        return not (is_done or self.is_rough) and value - HORIZON * pace <= self.rival

    @compiled
    def restart(self, problem: Problem, rng: Generator) -> None:
        """Begin the next descent: after a move if there is a home to move from, else afresh."""
        is_due = self.k > 1 and (self.is_many or self.starts >= FIRST_STARTS)
        self.failures += not self.is_rough
        if self.failures > PATIENCE * self.k and is_due:
            self.home.value = math.inf
        is_fresh = not (self.is_rough or (is_due and self.home.value < math.inf))
        if is_fresh:
            self.starts, passes = self.starts + 1, self.draw.call()
        elif self.is_rough:  # with many components, finishing a first descent is seldom worth it
            passes = self.regroup_here.call()
        elif self.is_many and self.failures % 2:
            passes = self.regroup_home.call()
        else:
            passes = self.move.call()
        problem.charge(int(passes))
        problem.begin_at(self.descent.point, self.descent.point.w)
        problem.strayed = not is_fresh
        self.set_out(self.home.value if self.k > 1 else problem.best.value, problem)
        self.is_fresh = is_fresh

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
        self.rival = rival - LOOSE * problem.probation.settling
        self.steps, self.is_fresh, self.is_rough = 0, False, False


def begin(problem: Problem, point: Point, least_fall: float, rng: Generator) -> Hopping:
    home = Point(point.w.copy(), math.inf)
    hops = Hops(problem.model, point.w, home.w, rng)
    ways = map(Callback, (hops.draw, hops.move, hops.regroup_home, hops.regroup_here))
    descent, k = with_anderson(problem, point), hops.k
    return Hopping(descent, home, *ways, k, k >= MANY, least_fall, np.empty(WINDOW))  # type: ignore[call-arg, arg-type]

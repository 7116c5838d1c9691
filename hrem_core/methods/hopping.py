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
ROUGH_STARTS, ROUGH_STEPS = 2, 2  # so with that many, the first starts are not finished


@state
class Hopping:
    """Descends from fresh starts, and from moves away from the best optimum since the last one."""

    descent: Any  # an `Accelerated`
    home: Point  # that optimum
    # The methods of `Hops`.
    draw: Callback
    move: Callback
    regroup: Callback
    k: int  # components, or 0 if the model allows no moves
    is_many: bool
    least_fall: float
    values: Array  # the last along the descent, in a ring
    steps: int = 0
    rival: float = math.inf  # what the descent must beat
    starts: int = 1
    moves: int = 0  # from this home
    is_fresh: bool = True  # whether the descent is from a fresh start
    is_rough: bool = False  # whether home is the end of a descent that was not finished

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
        is_early = self.is_fresh and self.is_many and self.starts <= ROUGH_STARTS
        is_cut = is_early and not is_done and self.steps >= ROUGH_STEPS
        is_better = (is_done and value < self.rival) or (is_cut and value < self.home.value)
        if is_better and not probation.collapses(point.w, point.w):
            self.home.move_to(point.w, value)
            self.moves, self.is_rough = 0, is_cut
        return not (is_done or is_cut) and value - HORIZON * pace <= self.rival

    @compiled
    def restart(self, problem: Problem, rng: Generator) -> None:
        """Begin the next descent: after a move if there is a home to move from, else afresh."""
        # A rough home gets one move: on few rows, all of them may collapse.
        if self.moves >= (1 if self.is_rough else PATIENCE * self.k) > 0:
            self.home.value, self.moves, self.is_rough = math.inf, 0, False
        is_due = self.k > 1 and self.starts >= (ROUGH_STARTS if self.is_many else FIRST_STARTS)
        is_fresh = not (is_due and self.home.value < math.inf)
        if is_fresh:
            self.starts, passes = self.starts + 1, self.draw.call()
        elif self.is_many and self.moves % 2 == 0:
            self.moves, passes = self.moves + 1, self.regroup.call()
        else:
            self.moves, passes = self.moves + 1, self.move.call()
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
        self.rival = math.inf if self.is_rough else rival - LOOSE * problem.probation.settling
        self.steps, self.is_fresh = 0, False


def begin(problem: Problem, point: Point, least_fall: float, rng: Generator) -> Hopping:
    home = Point(point.w.copy(), math.inf)
    hops = Hops(problem.model, point.w, home.w, rng)
    draw, move, regroup = map(Callback, (hops.draw, hops.move, hops.regroup))
    descent, k = with_anderson(problem, point), hops.k
    return Hopping(descent, home, draw, move, regroup, k, k >= MANY, least_fall, np.empty(WINDOW))

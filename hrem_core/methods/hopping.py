"""hrem-plus's descents on any model but the perceptron: accelerated em, hopping between optima."""

import math

from numpy.random import Generator

from hrem_core.contract import Array
from hrem_core.methods import moves
from hrem_core.methods.anderson import Anderson
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem

WINDOW = 4  # passes over which a descent's pace is measured
HORIZON = 12  # it is given up if this many more passes at that pace would not reach its rival
PATIENCE = 4  # moves that may fail in a row, for each component, before a fresh start
LOOSE = 100  # times the problem's `settling`: optima that are this close count as one
FIRST_STARTS = 3  # before the first move, since on many problems one of them succeeds


class Hopping:
    """Descends from fresh starts, and from moves away from the best optimum since the last one."""

    def __init__(self, problem: Problem, point: Point, least_fall: float) -> None:
        self.problem, self.point, self.least_fall = problem, point, least_fall
        self.can_move = {"posterior", "m_step"} <= problem.model.functions.keys()
        self.home = Point(point.w.copy(), math.inf)
        self.posterior: Array | None = None  # at home
        self.failures = self.starts = 0
        self._begin(rival=math.inf)

    def step(self, problem: Problem) -> bool:
        """One pass. Returns whether the descent is worth going on with."""
        if not self.point.value < math.inf:
            return False
        fall = self.descent.advance(problem)
        value = self.point.value
        if math.isnan(fall):
            return False
        self.values.append(value)
        earlier = self.values[-1 - WINDOW] if len(self.values) > WINDOW else math.inf
        pace = (earlier - value) / WINDOW
        if value <= problem.best.value:  # the best so far is finished properly
            is_done = fall < max(self.least_fall, 1e-13 * abs(value))
        else:
            is_done = min(fall, pace) < LOOSE * problem.settling
        if is_done:
            self._arrive(problem)
        return not is_done and value - HORIZON * pace <= self.rival

    def restart(self, problem: Problem, rng: Generator) -> None:
        """Begin the next descent: after a move if there is a home to move from, else afresh."""
        self.failures += 1
        if self.can_move and self.home.value < math.inf and self.starts + 1 >= FIRST_STARTS:
            if self.posterior is None:
                self.posterior = self._e_step(self.home.w)
            k = self.posterior.shape[1]
            if k > 1 and self.failures <= PATIENCE * k:
                shares = moves.moved(self.posterior, self._refit, rng)
                problem.begin_at(self.point, self._m_step(shares))
                problem.strayed = True
                self._begin(self.home.value)
                return
            self.home.value = math.inf
        self.starts += 1
        problem.begin_at(self.point, self._fresh_start(rng))
        self._begin(self.home.value if self.can_move else problem.best.value)

    def follow(self, w: Array, value: float) -> bool:
        """Descend from a probe that is better than every point so far."""
        self.point.move_to(w, value)
        self._begin(self.home.value)
        return True

    def _fresh_start(self, rng: Generator) -> Array:
        """The model's own. In a bare box, every other one is in its middle fifth."""
        model = self.problem.model
        w = model.draw(rng, "kmeans" if self.starts == 1 else None)
        if "box" in model.starts and self.starts % 2:
            w += 0.8 * ((model.space.lower + model.space.upper) / 2 - w)
        return w

    def _begin(self, rival: float) -> None:
        self.descent = Anderson(self.problem, self.point)
        self.rival, self.values = rival - LOOSE * self.problem.settling, [self.point.value]

    def _arrive(self, problem: Problem) -> None:
        point = self.point
        if point.value < self.rival and not (
            problem.probation.applies and problem.model.has_collapsed(point.w, point.w)
        ):
            self.home.move_to(point.w, point.value)
            self.posterior, self.failures = None, 0

    def _refit(self, shares: Array) -> Array:
        self.problem.charge(1)
        return self._e_step(self._m_step(shares))

    def _e_step(self, w: Array) -> Array:
        self.problem.charge(1)
        return self.problem.model.call("posterior", self.problem.model.named(w))

    def _m_step(self, shares: Array) -> Array:
        return self.problem.model.space.pack(self.problem.model.call("m_step", shares))

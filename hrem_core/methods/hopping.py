"""hrem-plus's descents on any model but the perceptron: accelerated em, hopping between optima."""

import math
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from hrem_core.contract import Array
from hrem_core.methods import moves
from hrem_core.methods.anderson import Anderson
from hrem_core.methods.regroup import regrouped
from hrem_core.model.faults import Excused, Fault
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem

WINDOW = 4  # passes over which a descent's pace is measured
HORIZON = 12  # it is given up if this many more passes at that pace would not reach its rival
PATIENCE = 4  # moves that may fail in a row, for each component, before a fresh start
LOOSE = 100  # times the problem's `settling`: optima that are this close count as one
FIRST_STARTS = 3  # before the first move, since on many problems one of them succeeds
MANY = 6  # components, from which on a fresh start seldom succeeds and regrouping pays
ROUGH = 8  # passes from a fresh start, after which so many components are regrouped


class Hopping:
    """Descends from fresh starts, and from moves away from the best optimum since the last one."""

    descent: Anderson
    values: list[float]  # along the descent
    rival: float  # what it must beat
    is_fresh: bool  # whether it is from a fresh start
    is_rough: bool  # whether it was interrupted, to be regrouped

    def __init__(self, problem: Problem, point: Point, least_fall: float) -> None:
        self.problem, self.point, self.least_fall = problem, point, least_fall
        self.can_move = {"posterior", "m_step"} <= problem.model.functions.keys()
        self.home = Point(point.w.copy(), math.inf)
        self.posterior: Array | None = None  # at home
        self.failures = self.starts = 0
        self.k = 0  # components, once a posterior has shown them
        self._begin(rival=math.inf, is_fresh=True)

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
        may_be_many = self.can_move and not 0 < self.k < MANY
        self.is_rough = self.is_fresh and may_be_many and not is_done and len(self.values) > ROUGH
        return not (is_done or self.is_rough) and value - HORIZON * pace <= self.rival

    def restart(self, problem: Problem, rng: Generator) -> None:
        """Begin the next descent: after a move if there is a home to move from, else afresh."""
        if self.is_rough:  # with many components, finishing a first descent is seldom worth it
            shares = self._e_step(self.point.w)
            self.is_rough = self.is_fresh = False
            if self.k >= MANY:
                self._regroup(shares, rng)
            return  # if that was not done, the descent goes on
        self.failures += 1
        is_due = self.k >= MANY or self.starts + 1 >= FIRST_STARTS
        if self.can_move and self.home.value < math.inf and is_due:
            if self.posterior is None:
                self.posterior = self._e_step(self.home.w)
            if self.k > 1 and self.failures <= PATIENCE * self.k:
                is_turn = self.k >= MANY and self.failures % 2 == 1
                if not (is_turn and self._regroup(self.posterior, rng)):
                    self._move_to(moves.moved(self.posterior, self._refit, rng))
                return
            self.home.value = math.inf
        self.starts += 1
        problem.begin_at(self.point, self._fresh_start(rng))
        self._begin(self.home.value if self.can_move else problem.best.value, is_fresh=True)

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

    def _begin(self, rival: float, is_fresh: bool = False) -> None:
        self.is_fresh, self.is_rough = is_fresh, False
        self.descent = Anderson(self.problem, self.point)
        self.rival, self.values = rival - LOOSE * self.problem.settling, [self.point.value]

    def _arrive(self, problem: Problem) -> None:
        point = self.point
        if point.value < self.rival and not (
            problem.probation.applies and problem.model.has_collapsed(point.w, point.w)
        ):
            self.home.move_to(point.w, point.value)
            self.posterior, self.failures = None, 0

    def _regroup(self, shares: Array, rng: Generator) -> bool:
        """Returns whether it was done. A model's functions may be written for its own k only."""
        with suppress(Fault, Excused):
            self._move_to(regrouped(np.asarray(shares) + 1e-300, self._refit_any, rng))
            return True
        return False

    def _move_to(self, shares: Array) -> None:
        problem, model = self.problem, self.problem.model
        problem.begin_at(self.point, model.space.pack(model.call("m_step", shares)))
        problem.strayed = True
        self._begin(self.home.value)

    def _refit(self, shares: Array) -> Array:
        model = self.problem.model
        self.problem.charge(1)
        return self._e_step(model.space.pack(model.call("m_step", shares)))

    def _refit_any(self, shares: Array) -> Array:
        """An em step, at a pass for every k components or part of them."""
        model = self.problem.model
        self.problem.charge(math.ceil(shares.shape[1] / self.k))
        fitted = np.asarray(model.call("posterior", model.call("m_step", shares)), float)
        if fitted.shape != shares.shape or not np.isfinite(fitted).all():
            raise Excused
        return fitted + 1e-300

    def _e_step(self, w: Array) -> Array:
        self.problem.charge(1)
        shares = self.problem.model.call("posterior", self.problem.model.named(w))
        self.k = shares.shape[1] if getattr(shares, "ndim", 0) == 2 else 1  # else it is no mixture
        return shares

"""The count of passes: the part of a `Problem` that compiled algorithms use too."""

import math
from typing import Any

import numpy as np

from hrem_core._jit.links import Callback
from hrem_core._jit.state import compiled, state
from hrem_core._jit.vectors import is_inside
from hrem_core.contract import Array
from hrem_core.model.precision import RISE
from hrem_core.running.point import Point
from hrem_core.running.probation import Probation
from hrem_core.running.region import Region
from hrem_core.running.result import Phase, Stop

RECHECK_EVERY = 64  # iterations, while a settled descent creeps on


@state
class Counter:
    """A model's kernels, the best point so far, and what has been spent."""

    kernels: Any
    best: Point
    probation: Probation
    failure: Point  # where an em step rose the most, with minus that rise as its value
    trial: Array  # scratch: the point to be tried next
    source: Array  # scratch
    budget: int
    most_iterations: int
    target: float
    keep_all: bool
    clock: Callback  # of CPU seconds
    began: float  # or NaN if the run is not timed
    rows: np.ndarray  # of HISTORY
    kept: int = 0
    passes: int = 0
    iterations: int = 0
    phase: int = Phase.START  # of the last iteration
    stop: int = Stop.RUNNING
    # Whether the present descent has been through a point that the model itself did not choose.
    strayed: bool = False
    last_value: float = math.nan
    last_phase: int = Phase.START
    last_passes: int = 0

    @compiled
    def charge(self, passes: int) -> None:
        """Pay for work on the data. Nothing else changes the count."""
        self.passes = min(self.passes + passes, self.budget)

    @compiled
    def evaluate(self, w: Array) -> float:
        """K at w, for one pass. Past the budget it is not evaluated, and is infinite."""
        if self.passes >= self.budget:
            return math.inf
        self.charge(1)
        value = self.kernels.objective(w)
        self.credit(w, value)
        return value

    @compiled
    def credit(self, w: Array, value: float) -> None:
        """Offer a point that has been paid for as the best so far."""
        self.probation.offer(self.best, w, value)

    @compiled
    def em_step(self, point: Point) -> float:
        """Move the point by one em step, for one pass, and return the fall in K.

        A step that raises K is not taken. After a collapse the fall is NaN, and the point goes
        back to the best one.
        """
        self.phase = Phase.EM
        self.kernels.step_into(point.w, self.trial)
        return self.take_step(point)

    @compiled
    def take_step(self, point: Point) -> float:
        """The second half of `em_step`, where `trial` already holds the step from the point."""
        self.charge(1)
        value = self.kernels.objective(self.trial)
        fall, is_due = point.value - value, self.iterations % RECHECK_EVERY == 0
        probation = self.probation
        if probation.applies and probation.review(self.best, point, self.trial, value, is_due):
            return math.nan
        if fall >= 0:
            point.move_to(self.trial, value)
            if value == self.best.value and not probation.applies:
                self.best.move_to(self.trial, value)
            self.credit(self.trial, value)
        elif not (self.strayed or fall >= min(self.failure.value, -RISE * abs(point.value))):
            self.failure.move_to(point.w, fall if fall < 0 else -math.inf)
        return fall

    @compiled
    def has_stalled(self, point: Point, fall: float, least_fall: float) -> bool:
        """Whether a descent is over. One that leads must go on until it has settled and counts."""
        is_pending = point.value < self.best.value and fall > self.probation.settling
        return not (fall >= least_fall or is_pending)

    @compiled
    def try_move(self, point: Point, region: Region, sign: float, xi: Array) -> bool:
        """Go to W + sign * xi if K is lower there. Outside the region, K is not evaluated."""
        self.phase = Phase.SEARCH
        z = self.source
        region.locate(point.w, z)
        z[:] = z + sign * xi
        if not is_inside(z, region.lower, region.upper):
            return False
        self.trial[:] = point.w
        region.place(z, self.trial)
        value = self.evaluate(self.trial)
        if value < point.value:
            point.move_to(self.trial, value)
            self.strayed = True
            return True
        return False

    @compiled
    def begin_at(self, point: Point, w: Array) -> None:
        """Move the point to a fresh start, for one pass."""
        self.phase, self.strayed = Phase.SEARCH, False
        point.move_to(w, self.evaluate(w))

    @compiled
    def end_iteration(self) -> None:
        """Count an iteration, which costs at least one pass."""
        self.charge(int(self.passes == self.last_passes))
        self.iterations += 1
        self.take_stock()

    @compiled
    def take_stock(self) -> None:
        """Give the run its reason to stop, if there is one, and write a row of the history."""
        if self.best.value <= self.target:
            self.stop = Stop.TARGET
        elif self.stop == Stop.RUNNING and self.passes >= self.budget:
            self.stop = Stop.BUDGET
        elif self.stop == Stop.RUNNING and self.iterations >= self.most_iterations:
            self.stop = Stop.ITERATIONS
        counts = self.best.value < math.inf
        value = self.best.value if counts else self.probation.pending.value
        is_news = value != self.last_value or self.phase != self.last_phase
        if is_news or self.keep_all or self.stop != Stop.RUNNING:
            row = self.rows[self.kept]
            row["iteration"], row["passes"] = self.iterations, self.passes
            row["value"], row["phase"], row["counts"] = value, self.phase, counts
            row["seconds"] = math.nan if math.isnan(self.began) else self.clock.call() - self.began
            self.kept += 1
        self.last_value = value if counts else math.nan  # so that the first to count is news
        self.last_phase, self.last_passes = self.phase, self.passes

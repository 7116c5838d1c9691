"""A problem: a model on its data, with the one budget and the one count of passes."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from hrem_core._jit.links import Callback
from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.packed import PackedModel
from hrem_core.model.space import Params
from hrem_core.running.counter import Counter
from hrem_core.running.point import Point
from hrem_core.running.probation import begin_probation
from hrem_core.running.region import Region, region_of
from hrem_core.running.result import HISTORY, Phase, Result, Stop
from hrem_core.support.heartbeat import HEARTBEAT

UNLIMITED = 2**62
SETTLING = 1e-5
SETTLED = 1e-7  # of the first value: a step that gains more has not settled, whatever the scale
ROWS_AT_ONCE = 1024
FOLLOW_UP = 200  # unpaid em steps that show where a point that has not settled is heading
REMEMBERED = 1000  # points whose values are kept, so that a step from one has a known fall


class Finished(BaseException):
    """The run is over. It is not an `Exception`, so that an algorithm does not catch it."""


class Problem(Counter):
    """What an algorithm works on. It counts the passes, keeps the best point and ends the run.

    An algorithm is a function `algorithm(problem, params, rng, **settings)`. It may loop for ever:
    once the budget is spent or the optimum is reached, the next call of a method ends it.
    Parameters are dicts of arrays, and those of a vector model have the one name `w`.
    """

    def __init__(
        self,
        model: PackedModel,
        w0: Array,
        budget: int = UNLIMITED,
        iterations: int = UNLIMITED,
        target: float = math.nan,
        settling: float = SETTLING,
        keep_all: bool = False,
        timed: bool = False,
    ) -> None:
        trial, source = np.empty((2, w0.size))
        super().__init__(
            model.kernels,
            best=Point(w0.copy(), math.inf),
            probation=begin_probation(model, w0, settling),
            failure=Point(w0.copy(), math.inf),
            trial=trial,
            source=source,
            budget=budget,
            most_iterations=iterations,
            target=target,
            keep_all=keep_all,
            clock=Callback(time.process_time),
            began=time.process_time() if timed else math.nan,
            rows=np.empty(ROWS_AT_ONCE, HISTORY),
        )
        self.model = model
        self.first = Point(w0, self.evaluate(w0))
        if math.isnan(self.first.value):
            raise InputError(f"the objective is NaN at the start w0{model.last_error()}")
        if not model.likelihood:  # the objective may be on any scale
            self.probation.settling = min(settling, SETTLED * abs(self.first.value) or settling)
        self._history: list[bytes] = []
        self._values = {w0.tobytes(): self.first.value}
        self._prepaid = w0.tobytes()
        self._has_stepped = self._has_posterior = False
        self.take_stock()

    @property
    def region(self) -> Region:
        """Where the random search looks."""
        return region_of(self.model)

    @property
    def settling(self) -> float:
        """A descent has settled once an em step gains no more than this."""
        return self.probation.settling

    def step(self, params: Params) -> tuple[Params, float]:
        """Make one EM step, for one pass.

        Returns
        -------
        params : dict
            The new parameters. If the step would raise the objective, they are the old ones.
        value : float
            The objective at them. It is infinite if the fit has collapsed.
        """
        self.require_running()
        w = self._packed(params)
        if (value := self._values.get(w.tobytes())) is None:
            value, self.strayed = self.kernels.objective(w), True
        point = Point(w.copy(), value if value < math.inf else math.inf)
        if math.isnan(self.em_step(point)):
            point = Point(w, math.inf)
        if len(self._values) > REMEMBERED:
            self._values.clear()
        self._values[point.w.tobytes()], self._has_stepped, self._prepaid = point.value, True, b""
        self.end_call()
        return self.model.named(point.w), point.value

    def objective(self, params: Params) -> float:
        """Return the objective at these parameters, for one pass. It is infinite if infeasible."""
        w = self._packed(params)
        if self.model.complaint(w) or not self.model.allows(w):
            return self.measure(w, lambda w: (math.inf, None))[0]
        return self.measure(w, lambda w: (self.kernels.objective(w), None))[0]

    def start(self, rng: np.random.Generator) -> Params:
        """Return a fresh start. It costs one pass, which pays for the objective there too."""
        self.begin_again()
        w, self.strayed = self.model.draw(rng), False
        self._values[w.tobytes()] = self.objective(params := self.model.named(w))
        self._prepaid = w.tobytes()
        return params

    def posterior(self, params: Params) -> Array:
        """Return the E-step's probabilities, with shape (rows, components), for one pass."""
        w = self._packed(params)
        self._has_posterior = True
        return self.measure(
            w,
            lambda w: (
                self.kernels.objective(w),
                self.model.call("posterior", self.model.named(w)),
            ),
        )[1]

    def m_step(self, posterior: Array) -> Params:
        """Return the M-step's parameters. The first after each `posterior` is part of its pass."""
        self.require_running()
        params = self.model.call("m_step", posterior)
        if not self._has_posterior:
            self.charge(1)
            self.end_call()
        self._has_posterior = False
        return params

    def point(self, params: Params) -> Point:
        """The point at which a built-in algorithm begins. The run's own start is paid for."""
        w = self._packed(params)
        is_first = self.iterations == 0 and w.tobytes() == self.first.w.tobytes()
        return Point(w, self.first.value if is_first else self.objective(params))

    def measure(
        self, w: Array, function: Callable[[Array], tuple[float, Any]]
    ) -> tuple[float, Any]:
        """Charge one pass for a function that returns K at w, and something else."""
        self.require_running()
        value, other = function(w)
        if self._prepaid != w.tobytes():
            self.charge(1)
            self.credit(w, value)
            self.end_call()
        self._prepaid = b""
        return value, other

    def require_running(self) -> None:
        if self.stop != Stop.RUNNING:
            raise Finished

    def end_call(self) -> None:
        """End an iteration of an algorithm that is not compiled."""
        HEARTBEAT.beat()
        self.make_room()
        self.end_iteration()

    def make_room(self) -> None:
        """Empty the history's rows if they are full."""
        if self.kept == len(self.rows):
            self._history.append(self.rows.tobytes())
            self.kept = 0

    def begin_again(self) -> None:
        """Say that a fresh start follows. A search that made no em steps is judged here."""
        if not self._has_stepped and self.probation.pending.value < self.best.value:
            self.probation.follow_up(self.model, self.best, FOLLOW_UP)
            self.make_room()
            self.take_stock()
        self._has_stepped = False

    def result(self) -> Result:
        """End the run, and return its best point that counts."""
        stop, point = self.stop or Stop.RETURNED, self.best
        if self.probation.applies:
            self._end_probation(stop)
            if point.value == math.inf and self.probation.collapsed.value < math.inf:
                point, stop = self.probation.collapsed, Stop.DEGENERATE
        if self.failure.value < 0 and (stop == Stop.STALLED or not self.model.is_compiled):
            is_failure = self.model.confirm_failure(self.failure.w, -self.failure.value)
            stop = Stop.EM_FAILED if is_failure else stop
        name = Stop(stop).name.lower().replace("_", "-")
        params = self.model.named(point.w)
        return Result(
            point.w, params, point.value, self.iterations, self.passes, name, self.history()
        )

    def history(self) -> np.ndarray:
        """The rows so far, without the values that were taken back later."""
        content = bytearray().join([*self._history, self.rows[: self.kept].tobytes()])
        rows = np.frombuffer(content, HISTORY)
        if self.probation.applies:
            values = np.where(rows["counts"], rows["value"], np.inf)
            values = np.maximum.accumulate(values[::-1])[::-1]
            rows["counts"] = values < np.inf
            rows["value"] = np.where(rows["counts"], values, rows["value"])
        return rows

    def _end_probation(self, stop: int) -> None:
        probation, best = self.probation, self.best
        if best.value < math.inf:
            probation.sets_aside(best, Point(best.w.copy(), best.value), best.w, best.value)
        has_searched = self.last_phase != Phase.EM and probation.earlier.value == math.inf
        if probation.pending.value < best.value and (has_searched or best.value == math.inf):
            # A caller who asks for so many steps gets their result, and pays for no others.
            probation.follow_up(self.model, best, 0 if stop == Stop.ITERATIONS else FOLLOW_UP)
        self.make_room()
        if best.value != self.last_value:
            self.stop = stop
            self.take_stock()

    def _packed(self, params: Params) -> Array:
        space = self.model.space
        is_bare = len(space.keys) == 1 and not isinstance(params, Mapping)
        try:
            return space.pack({space.keys[0]: params} if is_bare else params)
        except InputError as error:
            raise InputError(f"the problem was given {error}") from None

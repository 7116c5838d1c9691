"""The count of passes for code that does not count its own."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from hrem_core.contract import Array
from simulations.watchdog import WATCHDOG


class Finished(BaseException):
    """The budget or the target is met. No `except Exception` in outside code can swallow it."""


class Meter:
    """Charges a pass for each call, keeps the best point's history, and ends the run."""

    def __init__(self, model: Any, budget: int, target: float | None = None) -> None:
        self.model = model
        self.budget = budget
        self.target = -math.inf if target is None else target
        self.passes = 0
        self.iteration = 0
        self.best = math.inf
        self.stop = ""
        # (iteration, passes, K, seconds) at each improvement
        self.history: list[tuple[int, int, float, float]] = []
        self.objective = self.counted(model.objective, value=float)
        self._lower, self._upper = np.array(model.lower), np.array(model.upper)
        self._began = time.process_time()

    def counted(
        self, function: Callable[[Array], Any], value: Callable[[Any], float] | None = None
    ) -> Callable[[Array], Any]:
        """`function` at one pass a call. `value` finds K in its result, if K is there."""

        def call(w: Array) -> Any:
            self.charge()
            result = function(w)
            if value is not None and (found := value(result)) < self.best and self.contains(w):
                self.record(found)
            return result

        return call

    def charge(self) -> None:
        """Pay for one pass, or end the run if none is left."""
        if self.stop or self.passes >= self.budget:
            self._finish(self.stop or "budget")
        self.passes += 1
        WATCHDOG.beat()

    def record(self, value: float) -> None:
        """Credit the run with K at a point in the box."""
        if value < self.best:
            self.best = value
            # Even a start that needs no work costs the pass that would show it.
            self.history.append((self.iteration, max(self.passes, 1), value, self.seconds()))
            if value <= self.target:
                self._finish("target")

    def contains(self, w: Array) -> bool:
        """Whether w is in the box. A point with a NaN is not."""
        return bool(((self._lower <= w) & (w <= self._upper)).all())

    def seconds(self) -> float:
        """CPU time since the run began."""
        return time.process_time() - self._began

    def _finish(self, stop: str) -> None:
        self.stop = stop
        raise Finished

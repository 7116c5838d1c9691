"""Running a candidate's search on functions that we supply, and recording all that it does."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from hrem_core.contract import Array, Options, is_final_point
from hrem_core.support.heartbeat import HEARTBEAT
from verification.checks.perceptron.candidate import as_numbers
from verification.engine.check import CheckExit, Violation, blaming

# Evaluations assumed for each iteration, where a search does not yield after each.
CALLS_AN_ITERATION = 4
_STOCKTAKING = 200  # calls or yields between two signs of life


class World(Protocol):
    """What a search is run on. `em_step` never raises the objective."""

    def objective(self, w: Array) -> float: ...
    def em_step(self, w: Array) -> Array: ...


@dataclass(frozen=True)
class Setting:
    """A search's other arguments."""

    w0: Array
    lower: Array
    upper: Array
    options: Options


@dataclass
class Trace:
    """One run. A search may compute ahead of its yields, so calls and yields are kept apart."""

    setting: Setting
    calls: list[Array] = field(default_factory=list)  # arguments of either function, in order
    em_calls: list[int] = field(default_factory=list)  # which of them went to em_step
    points: list[Array] = field(default_factory=list)  # yielded, or the final one alone
    marks: list[int] = field(default_factory=list)  # the number of calls before each yield
    final_only: bool = False
    ended: bool = False  # by itself

    @property
    def final(self) -> Array:
        """Where the search stands."""
        return self.points[-1] if self.points else self.setting.w0

    def between(self, first: int, last: int | None = None) -> Array:
        """The points tried after `first` iterations and within `last`, one a row."""
        calls = self.calls[self._calls_in(first) : None if last is None else self._calls_in(last)]
        return np.array(calls).reshape(-1, len(self.setting.w0))

    def _calls_in(self, iterations: int) -> int:
        calls = len(self.calls)
        if self.marks and self.marks[0] < calls:
            calls = [0, *self.marks][iterations] if iterations <= len(self.marks) else calls
        elif self.ended:
            calls = calls * iterations // self.setting.options.iterations
        return min(calls, CALLS_AN_ITERATION * iterations)


class _Enough(CheckExit):
    """The harness has seen what it was waiting for."""


@dataclass(frozen=True)
class Search:
    """A candidate's `solis_wets` or `hrem`."""

    name: str
    function: Callable[..., Any]

    def run(
        self, world: World, setting: Setting, until: Callable[[Trace], bool] | None = None
    ) -> Trace:
        """Run until the search ends, yields too often, or passes the test, which is polled."""
        recorder = _Recorder(self, world, Trace(setting), until)
        functions = [recorder.objective, recorder.em_step][: 1 + (self.name == "hrem")]
        box = setting.w0.copy(), setting.lower.copy(), setting.upper.copy()
        with suppress(_Enough), blaming(self.name):
            recorder.follow(self.function(*functions, *box, setting.options))
        return recorder.trace


class _Recorder:
    def __init__(
        self, search: Search, world: World, trace: Trace, until: Callable[[Trace], bool] | None
    ) -> None:
        self.search, self.world, self.trace, self.until = search, world, trace, until
        self.shape, self.iterations = trace.setting.w0.shape, trace.setting.options.iterations
        self.next_test = _STOCKTAKING
        self.ending: CheckExit | None = None  # kept, in case the search swallows it

    def objective(self, w: Any) -> float:
        return self.world.objective(self._called(w))

    def em_step(self, w: Any) -> Array:
        self.trace.em_calls.append(len(self.trace.calls))
        return self.world.em_step(self._called(w)).copy()

    def follow(self, returned: Any) -> None:
        trace, name = self.trace, self.search.name
        if is_final_point(returned):
            trace.final_only = True
            trace.points.append(as_numbers(returned, self.shape, f"{name} returned"))
        else:
            for point in returned:
                trace.points.append(as_numbers(point, self.shape, f"{name} yielded"))
                trace.marks.append(len(trace.calls))
                if self.ending or len(trace.points) > self.iterations:
                    break
                if len(trace.points) % _STOCKTAKING == 0:
                    HEARTBEAT.beat()
        if self.ending:
            raise self.ending
        trace.ended = True

    def _called(self, w: Any) -> Array:
        if self.ending:
            raise self.ending
        try:
            point = as_numbers(w, self.shape, "a supplied function was called with")
            self.trace.calls.append(point)
            if len(self.trace.calls) % _STOCKTAKING == 0:
                self._take_stock()
        except CheckExit as ending:
            self.ending = ending
            raise
        return point

    def _take_stock(self) -> None:
        calls, marks = len(self.trace.calls), self.trace.marks
        HEARTBEAT.beat()
        limit = 100_000 + 20 * self.iterations
        if calls - (marks[-1] if marks else 0) > limit:
            raise Violation(
                f"{self.search.name} hung: it keeps calling the supplied functions",
                f"an end after {self.iterations} iterations",
                f"more than {limit} calls with no yield and no return",
            )
        if self.until and calls >= self.next_test:
            self.next_test = calls + calls // 8  # so that all the tests take linear time
            if self.until(self.trace):
                raise _Enough

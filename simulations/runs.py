"""Making the runs of a cell. This is executed in worker processes only."""

import math
import random
import time
import zlib
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

import hrem_core
from hrem_core.contract import Array, Problem
from hrem_core.result import HISTORY
from simulations.cell import Cell
from simulations.meter import Finished, Meter
from simulations.records import RUN, STEP, TRACED_RUNS, UNKNOWN_PHASE, Chunk, Thinner
from simulations.user_code import load_user_code
from simulations.watchdog import WATCHDOG
from simulations.worker import describe

REHEARSAL_PASSES = 20

_rehearsed: set[str] = set()


class Outcome(NamedTuple):
    passes: int
    iterations: int
    stop: str
    history: np.ndarray
    error: str = ""


class _Watched:
    """A user's model, each of whose calls shows the watchdog that the run is alive."""

    def __init__(self, model: Any) -> None:
        self._model = model
        for name in ("objective", "em_step", "gradient"):
            if callable(method := getattr(model, name, None)):
                setattr(self, name, partial(self._call, method))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    @staticmethod
    def _call(method: Callable[[Array], Any], w: Array) -> Any:
        WATCHDOG.beat()
        return method(w)


class _Runner:
    def __init__(self, cell: Cell) -> None:
        from hrem_core.models import as_model, draw_start

        self.cell = cell
        self.settings = dict(cell.settings)
        self.model = self._build_model()
        self.draw_start = partial(draw_start, as_model(self.model))
        self.function = resolve_name(cell.algorithm.function)
        if cell.candidate:
            self.function = partial(self.function, load_user_code(cell.candidate))
        self.thinner = Thinner(cell.tolerances, cell.optimum)
        # The function's name, not the candidate's path: moving a file changes no run.
        names = (cell.stream, "start", cell.algorithm.function.rpartition(":")[2])
        self.problem_stream, self.start_stream, self.own_stream = (
            zlib.crc32(name.encode()) for name in names
        )
        if cell.candidate and cell.compiled:
            self.model.objective(self.model.em_step(self.model.upper))  # loads compiled code

    def _build_model(self) -> Any:
        source = self.cell.model
        em = {key: self.settings.pop(key) for key in ("m_step", "step") if key in self.settings}
        if not isinstance(source, Problem):
            model = load_user_code(source)
            if not self.cell.compiled:
                return _Watched(model)
            if not em:
                return model
            source = model.problem
        return hrem_core.Perceptron(
            source.x, source.y, source.hidden, source.bound, source.weight, **em
        )

    def make(self, runs: range) -> Chunk:
        rows, steps, errors = [], [], {}
        for run in runs:
            outcome, seconds = self._rehearsal_error(run) or self._run(run, self.cell.budget)
            history = outcome.history
            best = np.fmin.accumulate(np.fmin(history["value"], np.inf))
            value = late_fall = math.nan
            if len(best):
                value = float(best[-1])
                earlier = int(history["passes"].searchsorted(int(0.8 * outcome.passes), "right"))
                late_fall = float(best[max(earlier - 1, 0)]) - value
                history = self.thinner.keep(history, best, run < TRACED_RUNS)
            if value == -math.inf and not outcome.error:
                outcome = outcome._replace(stop="error", error="the objective returned -inf")
            if outcome.error:
                errors[run] = outcome.error
            rows.append(
                (outcome.passes, outcome.iterations, seconds, value, late_fall, outcome.stop)
            )
            steps.append(history.tobytes())
        counts = np.array([len(part) // HISTORY.itemsize for part in steps], "<u4")
        kept = np.frombuffer(b"".join(steps), HISTORY)[list(STEP.names or ())].astype(STEP)
        return Chunk(runs[0], np.array(rows, RUN), counts, kept, errors)

    def _rehearsal_error(self, run: int) -> tuple[Outcome, float] | None:
        """Once, play the first passes of a run, so that none is timed with imports or compiling."""
        cell = self.cell
        if cell.candidate or cell.algorithm.name in _rehearsed:
            return None
        _rehearsed.add(cell.algorithm.name)
        outcome, seconds = self._run(run, min(cell.budget, 2 + cell.budget // 10, REHEARSAL_PASSES))
        return (outcome, seconds) if outcome.error else None

    def _run(self, run: int, budget: int) -> tuple[Outcome, float]:
        cell = self.cell
        starts, own = (
            np.random.default_rng([self.problem_stream, stream, run, cell.seed])
            for stream in (self.start_stream, self.own_stream)
        )
        if cell.guarded:
            # Users' code that draws from the global generators must repeat too.
            np.random.seed(seed := zlib.crc32(f"{cell.seed} {cell.stream} {run}".encode()))
            random.seed(seed)
        began = time.process_time()
        try:
            w0 = self.draw_start(starts, cell.start)
            began = time.process_time()
            outcome = self._search(w0, own, budget)
        except BaseException as error:
            outcome = Outcome(cell.budget, 0, "error", np.zeros(0, HISTORY), describe(error))
        return outcome, time.process_time() - began

    def _search(self, w0: Array, rng: np.random.Generator, budget: int) -> Outcome:
        target = self.cell.target
        if self.cell.algorithm.metered:
            return self._metered(w0, rng, Meter(self.model, budget, target))
        result = self.function(
            self.model,
            w0,
            iterations=budget,
            seed=rng,
            budget=budget,
            target=target,
            keep="changes",
            timed=self.cell.timed,
            **self.settings,
        )
        return Outcome(result.passes, result.iterations, result.stop, result.history)

    def _metered(self, w0: Array, rng: np.random.Generator, meter: Meter) -> Outcome:
        stop, cause = None, ""
        try:
            with suppress(Finished):
                stop = self.function(self.model, w0, meter, rng, **self.settings)
        except BaseException as error:
            # What outside code makes of `Finished` is no fault of its run.
            if not meter.stop:
                stop, cause = "error", describe(error)
        rows = [(*row[:3], UNKNOWN_PHASE, row[3]) for row in meter.history]
        stop = meter.stop or stop or "returned"
        return Outcome(max(meter.passes, 1), meter.iteration, stop, np.array(rows, HISTORY), cause)


_runner: _Runner


def prepare(cell: Cell) -> None:
    """Make this process ready for the runs of a cell."""
    global _runner
    _runner = _Runner(cell)


def make_runs(runs: range) -> Chunk:
    """Runs of the prepared cell. Each depends on its number, and on no other run."""
    cell = _runner.cell
    with WATCHDOG.watching(cell.timeout) if cell.guarded else nullcontext():
        return _runner.make(runs)

"""Making the runs of a cell. This is executed in worker processes only."""

import math
import time
import zlib
from functools import partial
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

import hrem_core
from hrem_core.contract import PerceptronData
from hrem_core.errors import InputError, describe_error, refuse_if_not_their_fault
from hrem_core.model.packed import PackedModel
from hrem_core.running.driver import solve
from hrem_core.running.problem import Problem
from hrem_core.running.result import HISTORY, Result
from simulations.algorithms.registry import OWN
from simulations.running.classifying import classify
from simulations.running.examination import examine
from simulations.running.fit_details import add_details
from simulations.running.planter import WITHOUT_REFERENCE, Planter
from simulations.storage.examined import FitDetails
from simulations.storage.records import (
    RUN,
    STEP,
    TRACED_RUNS,
    Chunk,
    Ends,
    Request,
    RunEnd,
    Thinner,
    thinned,
)
from simulations.study.cell import Cell
from simulations.study.user_code import UserCode, packed_model, seed_globals

REHEARSAL_PASSES = 25


class Outcome(NamedTuple):
    result: Result
    seconds: float
    error: str = ""
    start: float = math.nan


class _Runner:
    def __init__(self, cell: Cell) -> None:
        self.cell, self.settings = cell, dict(cell.settings)
        self.function = resolve_name(cell.algorithm.function)
        if cell.candidate:
            self.function = partial(self.function, cell.candidate.load())
        # Last: if one file holds both, multiprocessing finds the model's functions by name.
        self.model = self._build_model()
        self.planter = None if cell.planted is None else Planter(cell, self.model)
        self.start = (
            cell.start if cell.algorithm.restarts else self.settings.pop("start", cell.start)
        )
        self.thinner = Thinner(cell.tolerances, cell.optimum)
        self.streams = [
            zlib.crc32(name.encode()) for name in (cell.stream, "start", cell.own_stream)
        ]
        self.is_rehearsed = False

    def _build_model(self) -> PackedModel:
        source: Any = self.cell.model
        keys = () if self.cell.algorithm.form == OWN else ("m_step", "step")
        em = {key: self.settings.pop(key) for key in keys if key in self.settings}
        if isinstance(source, UserCode):
            model = source.model()
            if not em:
                return model
            source = source.load().problem
        if isinstance(source, PerceptronData):
            source = hrem_core.Perceptron(
                source.x, source.y, source.hidden, source.bound, source.weight, **em
            )
        return packed_model(source)

    def make(self, runs: range, target: float) -> Chunk:
        if not self.is_rehearsed and not self.cell.candidate:
            # Once, play the first passes of a run, so that none is timed with imports or compiling.
            self.is_rehearsed = True
            self._run(
                runs[0],
                min(self.cell.budget, 2 + self.cell.budget // 10, REHEARSAL_PASSES),
                math.nan,
            )
        rows, steps, errors, ends, began = [], [], {}, Ends(), time.monotonic()
        for run in runs:
            result, seconds, error, start = self._run(run, self.cell.budget, target)
            history, value, late_fall = result.history, result.value, math.nan
            if len(history):
                earlier = int(history["passes"].searchsorted(int(0.8 * result.passes), "right"))
                late_fall = float(history["value"][max(earlier - 1, 0)]) - value
                history = history[history["counts"] > 0] if self.model.collapse_rule else history
            if len(history):
                history = self.thinner.keep(history, history["value"], run < TRACED_RUNS)
            if error:
                errors[run] = error
            elif math.isfinite(value) and not self.planter:
                is_cut_short = result.stop in ("budget", "iterations")
                ends.append(RunEnd(run, value, result.w, result.stop == "degenerate", is_cut_short))
            stop = "error" if error else result.stop
            rows.append((result.passes, result.iterations, seconds, value, late_fall, stop, start))
            steps.append(history.tobytes())
        counts = np.array([len(part) // HISTORY.itemsize for part in steps], "<u4")
        kept = np.frombuffer(b"".join(steps), HISTORY)[list(STEP.names or ())].astype(STEP)
        ends = thinned(ends, self.cell.tolerance)
        if self.cell.algorithm.restarts and self.cell.is_certified:  # only the best can matter
            ends = thinned(ends, math.inf)
        wall = time.monotonic() - began
        return Chunk(runs[0], np.array(rows, RUN), counts, kept, errors, ends, wall)

    def _run(self, run: int, budget: int, target: float) -> Outcome:
        cell, (problem_stream, *streams) = self.cell, self.streams
        starts, own = (np.random.default_rng([problem_stream, s, run, cell.seed]) for s in streams)
        began, problem, floor = time.process_time(), None, 0.0
        try:
            if self.planter:
                self.model, floor = self.planter.prepare(run)
                if math.isnan(floor):
                    return Outcome(WITHOUT_REFERENCE, 0.0)
            if cell.guarded:
                seed_globals(zlib.crc32(f"{cell.seed} {cell.stream} {run}".encode()))
            w0 = self.model.draw(starts, self.start)
            began = time.process_time()
            with np.errstate(all="ignore"):
                problem = Problem(
                    self.model, w0, budget, budget, floor + target, cell.settling, timed=cell.timed
                )
            result = solve(self.function, problem, own, **self.settings)
            seconds = time.process_time() - began
            complaint = self._complaint(result)
            if self.planter:
                result = self.planter.relative(result, self.model, floor)
            return Outcome(result, seconds, complaint, problem.first.value - floor)
        except BaseException as error:
            refuse_if_not_their_fault(error)
            if not cell.guarded:
                raise InputError(
                    f"hrem itself failed on {cell.title}: {describe_error(error)}"
                ) from error
            # A model that fails cannot say what the run would have cost. An algorithm can.
            spent = (
                (problem.passes, problem.iterations) if problem and cell.candidate else (budget, 0)
            )
            lost = Result(
                np.zeros(0), {}, math.nan, spent[1], spent[0], "error", np.zeros(0, HISTORY)
            )
            return Outcome(lost, time.process_time() - began, describe_error(error))

    def _complaint(self, result: Result) -> str:
        if result.value == -math.inf:
            return "the objective returned -inf"
        if self.model.is_compiled or result.stop == "degenerate" or not result.value < math.inf:
            return ""
        complaint = self.model.complaint(result.w)
        return complaint and f"the fit breaks a constraint: {complaint}"


_runner: _Runner


def prepare(cell: Cell) -> None:
    """Make this process ready for the runs of a cell."""
    global _runner
    _runner = _Runner(cell)


def make_runs(runs: range, target: float) -> Chunk:
    """Runs of the prepared cell. Each depends on its number, and on no other run."""
    return _runner.make(runs, target)


def examine_ends(request: Request | range) -> FitDetails:
    """What the prepared cell's model makes of its problem's end points, or of planted runs."""
    if isinstance(request, range):
        assert _runner.planter
        return FitDetails(references=list(map(_runner.planter.described, request)))
    given, model = _runner.cell.model, _runner.model
    with np.errstate(all="ignore"):
        details, best = examine(model, request)
        if not request.is_certified:
            add_details(details, given, model, best, request.ends)
            if best is not None:
                given = given.load() if isinstance(given, UserCode) else given
                details.classification = classify(given, model, model.named(best.w))
    return details

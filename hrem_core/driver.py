"""The loop around every algorithm. It owns the limits, the target and the history."""

import math
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.arguments import finite_array, require_all, whole_number
from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from hrem_core.jit.decorators import entry_point, jitable
from hrem_core.jit.interpreter import allow_threads, cpu_seconds
from hrem_core.jit.state import state
from hrem_core.models import Model, PlainModel, as_model
from hrem_core.result import HISTORY, Result, Stop
from hrem_core.run import Run

UNLIMITED = 2**62


class Controls(TypedDict, total=False):
    """The keywords that every `run_*` function takes."""

    iterations: int  # at most this many; default 10,000
    seed: int | np.random.SeedSequence | np.random.Generator  # default 0
    budget: int | None  # at most this many passes
    target: float | None  # end once K <= target; the algorithm does not see it
    keep: str  # in the history: "all" iterations, or "changes" of K or phase, and the last
    timed: bool  # whether the history has CPU seconds


@state
class Watch:
    """What the driver knows and the algorithm does not."""

    iterations: int
    target: float
    keep_all: bool
    began: float  # CPU seconds, or NaN if the run is not timed


class Driver:
    """Runs one algorithm, compiled on a `Perceptron` and interpreted on any other model.

    `iterate(model, run, memory, rng)` makes one iteration. The `begin(run)` that comes with each
    run makes the memory: a state that holds the algorithm's settings and all that it remembers.
    """

    def __init__(self, iterate: Callable[[Model, Run, Any, np.random.Generator], None]) -> None:
        def advance(
            model: Model, run: Run, memory: Any, rng: Any, watch: Watch, rows: np.ndarray
        ) -> int:
            """Iterate until the run is over or the rows are full. Returns the rows written."""
            kept = 0
            while run.stop == Stop.RUNNING and kept < len(rows):
                value, phase, passes = run.value, run.phase, run.passes
                iterate(model, run, memory, rng)
                run.passes = max(run.passes, passes + 1)  # an iteration costs at least one pass
                run.iterations += 1
                if (
                    is_over(run, watch)
                    or watch.keep_all
                    or (run.value, run.phase) != (value, phase)
                ):
                    record(rows[kept], run, watch)
                    kept += 1
                if run.iterations % 256 == 0:
                    allow_threads()
            return kept

        advance.__qualname__ = iterate.__module__  # Numba names its cache files after this
        self._iterate, self._interpreted = iterate, advance
        self._compiled = entry_point(advance, takes_generator=True)

    def run(
        self, model: Any, w0: ArrayLike, begin: Callable[[Run], Any], given: Controls
    ) -> Result:
        """A whole run."""
        rng, budget, watch = _read_controls(**given)
        model = as_model(model)
        run = _start(model, w0, budget)
        memory = begin(run)
        advance = self._interpreted if isinstance(model, PlainModel) else self._compiled
        pieces = [np.empty(1, HISTORY)]
        record(pieces[0][0], run, watch)
        is_over(run, watch)
        while run.stop == Stop.RUNNING:
            rows = np.empty(min(watch.iterations - run.iterations, 2**14), HISTORY)
            pieces.append(rows[: advance(model, run, memory, rng, watch, rows)])
        history = np.frombuffer(bytearray().join(pieces), HISTORY)  # type: ignore[arg-type]
        stop = Stop(run.stop).name.lower().replace("_", "-")
        return Result(run.w, run.value, run.iterations, run.passes, stop, history)

    def iterates(
        self, model: PlainModel, w0: Array, begin: Callable[[Run], Any], seed: int
    ) -> Iterator[Array]:
        """The point after each iteration, until the algorithm itself stops."""
        run, rng = _start(model, w0, UNLIMITED), np.random.default_rng(seed)
        memory = begin(run)
        while run.stop == Stop.RUNNING:
            self._iterate(model, run, memory, rng)
            run.iterations += 1
            yield run.w.copy()


@jitable
def is_over(run: Run, watch: Watch) -> bool:
    """Give the run its reason to stop, if there is one."""
    if run.value <= watch.target:
        run.stop = Stop.TARGET
    elif run.stop == Stop.RUNNING:
        if run.passes >= run.budget:
            run.stop = Stop.BUDGET
        elif run.iterations >= watch.iterations:
            run.stop = Stop.ITERATIONS
    return run.stop != Stop.RUNNING


@jitable
def record(row: Any, run: Run, watch: Watch) -> None:
    """Write one row of the history."""
    row["iteration"], row["passes"] = run.iterations, run.passes
    row["value"], row["phase"] = run.value, run.phase
    row["seconds"] = math.nan if math.isnan(watch.began) else cpu_seconds() - watch.began


def _read_controls(**given: Unpack[Controls]) -> tuple[np.random.Generator, int, Watch]:
    for name in given.keys() - Controls.__annotations__.keys():
        raise TypeError(f"this algorithm has no setting {name!r}")
    iterations = whole_number("iterations", given.get("iterations", 10_000), 0)
    seed, budget, target = given.get("seed", 0), given.get("budget"), given.get("target")
    if not isinstance(seed, np.random.Generator | np.random.SeedSequence):
        seed = whole_number("seed", seed, 0, 2**256)
    budget = UNLIMITED if budget is None else whole_number("budget", budget, 1)
    if target is not None and (not isinstance(target, Real) or math.isnan(target)):
        raise InputError(f"target must be a number, not {target!r}")
    if (keep := given.get("keep", "all")) not in ("all", "changes"):
        raise unknown_name("keep", str(keep), ("all", "changes"))
    began = cpu_seconds() if given.get("timed") else math.nan
    watch = Watch(iterations, math.nan if target is None else float(target), keep == "all", began)
    return np.random.default_rng(seed), budget, watch


def _start(model: Model, w0: ArrayLike, budget: int) -> Run:
    w = finite_array("the start w0", w0, model.lower.shape)
    require_all((model.lower <= w) & (w <= model.upper), "w0", w, "must not start outside the box")
    value = model.objective(w)
    if math.isnan(value):
        raise InputError("the objective is NaN at the start w0")
    return Run(w, value, np.empty_like(w), budget)

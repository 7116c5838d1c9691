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
from hrem_core.models import Model, as_model
from hrem_core.perceptron.network import Network
from hrem_core.result import HISTORY, Result, Stop
from hrem_core.run import Run, begin_run


class Controls(TypedDict, total=False):
    """The keywords that every `run_*` function takes."""

    iterations: int  # at most this many; default 10,000
    seed: int | np.random.SeedSequence | np.random.Generator  # default 0
    budget: int | None  # at most this many passes
    target: float | None  # end once K <= target; the algorithm does not see it
    keep: str  # in the history: "all" iterations, or "changes" of K or phase, and the last
    timed: bool  # whether the history has CPU seconds


class Driver:
    """Runs one algorithm, compiled on a `Perceptron` and interpreted on any other model.

    `begin(model, run)` makes the algorithm's memory, and
    `iterate(model, run, memory, settings, rng)` makes one iteration.
    """

    def __init__(self, begin: Callable[..., Any], iterate: Callable[..., None]) -> None:
        def drive(
            model: Model, w0: Array, settings: Any, rng: np.random.Generator, limits: Any
        ) -> tuple[Array, int, np.ndarray]:
            iterations, budget, target, keep_all, timed = limits
            began = cpu_seconds() if timed else math.nan
            run = begin_run(model, w0, budget)
            memory = begin(model, run)
            history = record(np.empty(64, HISTORY), 0, 0, run, began)
            kept, k = 1, 0
            ended = is_over(run, k, iterations, target)
            while not ended:
                value, phase, passes = run.value, run.phase, run.passes
                iterate(model, run, memory, settings, rng)
                run.passes = max(run.passes, passes + 1)  # an iteration costs at least one pass
                k += 1
                ended = is_over(run, k, iterations, target)
                if keep_all or ended or run.value != value or run.phase != phase:
                    history = record(history, kept, k, run, began)
                    kept += 1
                if k % 64 == 0:
                    allow_threads()
            return run.w, run.stop.value, history[:kept]

        # Numba names its cache files after the function.
        drive.__qualname__ = f"drive_{iterate.__module__.rpartition('.')[2]}"
        self._begin, self._iterate = begin, iterate
        self._interpreted, self._compiled = drive, entry_point(drive, is_kernel=False)

    def run(self, model: Any, w0: ArrayLike, settings: Any, controls: Controls) -> Result:
        """A whole run."""
        model = as_model(model)
        rng, limits = _read_controls(**controls)
        drive = self._compiled if isinstance(model, Network) else self._interpreted
        w, stop, history = drive(model, _checked_start(model, w0), settings, rng, limits)
        iterations, passes, value, _, _ = history[-1].item()
        if math.isnan(value):
            raise InputError("the objective is NaN at the start w0")
        return Result(w, value, iterations, passes, _STOP_NAMES[stop], history)

    def iterates(self, model: Any, w0: ArrayLike, settings: Any, seed: int) -> Iterator[Array]:
        """The point after each iteration, until the algorithm itself stops; interpreted."""
        model, rng = as_model(model), np.random.default_rng(seed)
        run = begin_run(model, _checked_start(model, w0), _UNLIMITED)
        memory = self._begin(model, run)
        while run.stop == Stop.RUNNING:
            self._iterate(model, run, memory, settings, rng)
            yield run.w.copy()


@jitable
def is_over(run: Run, k: int, iterations: int, target: float) -> bool:
    """Give the run its reason to stop, if there is one."""
    if not run.value > target:
        run.stop = Stop.TARGET
    elif run.stop == Stop.RUNNING:
        if run.passes >= run.budget:
            run.stop = Stop.BUDGET
        elif k >= iterations:
            run.stop = Stop.ITERATIONS
    return run.stop != Stop.RUNNING


@jitable
def record(history: np.ndarray, kept: int, k: int, run: Run, began: float) -> np.ndarray:
    """Write row `kept` of the history, which grows as needed. `began` is NaN if not timed."""
    if kept == len(history):
        longer = np.empty(2 * kept, HISTORY)
        for earlier in range(kept):
            longer[earlier] = history[earlier]
        history = longer
    row = history[kept]
    row["iteration"], row["passes"], row["value"] = k, run.passes, run.value
    row["phase"] = run.phase.value
    row["seconds"] = began if math.isnan(began) else cpu_seconds() - began
    return history


_UNLIMITED = 2**62
_STOP_NAMES = {stop.value: stop.name.lower().replace("_", "-") for stop in Stop}


def _read_controls(**controls: Unpack[Controls]) -> tuple[np.random.Generator, Any]:
    for name in controls.keys() - Controls.__annotations__.keys():
        raise TypeError(f"this algorithm has no setting {name!r}")
    iterations = whole_number("iterations", controls.get("iterations", 10_000), 0)
    budget, target = controls.get("budget"), controls.get("target")
    budget = _UNLIMITED if budget is None else whole_number("budget", budget, 1)
    if target is not None and (not isinstance(target, Real) or math.isnan(target)):
        raise InputError(f"target must be a number, not {target!r}")
    if (keep := controls.get("keep", "all")) not in ("all", "changes"):
        raise unknown_name("keep", str(keep), ("all", "changes"))
    seed = controls.get("seed", 0)
    if not isinstance(seed, np.random.Generator | np.random.SeedSequence):
        seed = whole_number("seed", seed, 0, 2**256)
    target = -math.inf if target is None else float(target)
    limits = iterations, budget, target, keep == "all", bool(controls.get("timed"))
    return np.random.default_rng(seed), limits


def _checked_start(model: Model, w0: ArrayLike) -> Array:
    w = finite_array("the start w0", w0, model.lower.shape)
    require_all((model.lower <= w) & (w <= model.upper), "w0", w, "must not start outside the box")
    return w

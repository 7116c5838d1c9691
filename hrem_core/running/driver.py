"""Running an algorithm on a problem, and the loop that the built-in algorithms share."""

import math
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any, TypeAlias, TypedDict, Unpack

import numpy as np

from hrem_core._jit.decorators import entry_point
from hrem_core._jit.interpreter import allow_threads
from hrem_core._jit.state import is_compilable
from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from hrem_core.model.door import pack_model
from hrem_core.model.packed import PackedModel
from hrem_core.running.problem import UNLIMITED, Finished, Problem
from hrem_core.running.result import Result, Stop
from hrem_core.support.arguments import finite_array, require_all, whole_number

Algorithm: TypeAlias = Callable[..., object]  # (problem, params, rng, **settings)


class Controls(TypedDict, total=False):
    """The keywords that every `run_*` function takes. `run` describes them."""

    iterations: int
    seed: int | np.random.SeedSequence | np.random.Generator
    budget: int | None
    target: float | None
    keep: str
    timed: bool


class Loop:
    """Repeats `iterate(problem, memory, rng)` until the run is over, compiled if the model is.

    `memory` holds the algorithm's settings and all that it remembers between iterations.
    """

    def __init__(self, iterate: Callable[[Problem, Any, np.random.Generator], None]) -> None:
        def advance(problem: Problem, memory: Any, rng: np.random.Generator) -> None:
            while problem.stop == Stop.RUNNING and problem.kept < len(problem.rows):
                iterate(problem, memory, rng)
                problem.end_iteration()
                if problem.iterations % 256 == 0:
                    allow_threads()

        advance.__qualname__ = iterate.__module__  # names its file in the cache
        self._iterate, self._interpreted = iterate, advance
        self._compiled = entry_point(advance, takes_generator=True)

    def __call__(self, problem: Problem, memory: Any, rng: np.random.Generator) -> None:
        can_compile = problem.model.is_compiled and is_compilable(memory)
        advance = self._compiled if can_compile else self._interpreted
        while problem.stop == Stop.RUNNING:
            problem.make_room()
            advance(problem, memory, rng)

    def points(self, problem: Problem, memory: Any, rng: np.random.Generator) -> Iterator[Array]:
        """The best point after each iteration, for the checks."""
        last = problem.most_iterations
        while problem.stop in (Stop.RUNNING, Stop.ITERATIONS) and problem.iterations < last:
            problem.stop, problem.most_iterations = Stop.RUNNING, problem.iterations + 1
            self(problem, memory, rng)
            yield min(problem.best, problem.first, key=lambda point: point.value).w.copy()


def solve(
    algorithm: Algorithm, problem: Problem, rng: np.random.Generator, **settings: Any
) -> Result:
    """Run an algorithm from the problem's start to its end."""
    with np.errstate(all="ignore"):
        try:
            with suppress(Finished):
                algorithm(problem, problem.model.named(problem.first.w), rng, **settings)
        except Exception:
            if problem.stop == Stop.RUNNING or problem.passes <= 1:
                raise  # otherwise it is only what the algorithm made of `Finished`
        return problem.result()


def run(
    algorithm: Algorithm,
    model: Any,
    w0: Any = None,
    settings: Mapping[str, Any] | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Run any algorithm on any model.

    Parameters
    ----------
    algorithm : callable
        `algorithm(problem, params, rng, **settings)`; see `Problem`.
    model : object or module
        A built-in model, or any model that `hrem verify` accepts.
    w0 : dict or array, optional
        The start, by name or as one vector. By default, one that the model draws.
    settings : dict, optional
        The algorithm's own keywords.
    iterations : int, default 10000
        The most iterations to make.
    seed : int, SeedSequence or Generator, default 0
    budget : int, optional
        The most passes to spend. The start's evaluation is the first, and an em step is one.
    target : float, optional
        End the run once the objective is at most this. The algorithm does not see it.
    keep : "all" or "changes"
        Whether the history has every iteration, or only those that changed the value or the phase.
    timed : bool
        Whether the history has CPU seconds.

    Returns
    -------
    Result
        The best point, what it cost, and the history.
    """
    for name in controls.keys() - Controls.__annotations__.keys():
        raise TypeError(f"this algorithm has no setting {name!r}")
    iterations = whole_number("iterations", controls.get("iterations", 10_000), 0)
    seed, budget, target = controls.get("seed", 0), controls.get("budget"), controls.get("target")
    if not isinstance(seed, np.random.Generator | np.random.SeedSequence):
        seed = whole_number("seed", seed, 0, 2**256)
    budget = UNLIMITED if budget is None else whole_number("budget", budget, 1)
    if target is not None and (not isinstance(target, Real) or math.isnan(target)):
        raise InputError(f"target must be a number, not {target!r}")
    if (keep := controls.get("keep", "all")) not in ("all", "changes"):
        raise unknown_name("keep", str(keep), ("all", "changes"))
    rng, packed = np.random.default_rng(seed), pack_model(model)
    problem = Problem(
        packed,
        packed.draw(rng) if w0 is None else _checked_start(packed, w0),
        budget,
        iterations,
        math.nan if target is None else float(target),
        keep_all=keep == "all",
        timed=bool(controls.get("timed")),
    )
    result = solve(algorithm, problem, rng, **(settings or {}))
    if result.stop != "degenerate":
        return result
    warnings.warn("every descent collapsed, so this run has no fit", stacklevel=3)
    none = np.where(packed.space.held, result.w, math.nan)
    return replace(
        result, w=none, params=packed.named(none), value=math.inf, collapsed=result.params
    )


def _checked_start(model: PackedModel, w0: Any) -> Array:
    space = model.space
    try:
        w = space.pack(dict(w0)) if isinstance(w0, Mapping) else w0
    except InputError as error:
        raise InputError(f"the start w0 has {error}") from None
    w = finite_array("the start w0", w, (space.size,))
    if space.is_box:
        inside = (space.lower <= w) & (w <= space.upper)
        require_all(inside, "w0", w, "must not start outside the box")
    elif complaint := model.complaint(w):
        raise InputError(f"the start w0 breaks a constraint: {complaint}")
    return w

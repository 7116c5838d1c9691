"""hrem-plus: fast descents from fresh starts, given up early, and a fixed share of uniform probes.

Only the probes and the best point matter to the convergence theorem; the descents make it quick.
"""

import math
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.contract import EPSILON
from hrem_core.descents import scoring
from hrem_core.descents.squarem import Squarem
from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable
from hrem_core.jit.state import state
from hrem_core.models import Model, PlainModel, as_model, draw_point
from hrem_core.result import Phase, Result, Stop
from hrem_core.run import Run, evaluate, offer
from hrem_core.settings import Thresholds, make_thresholds

PROBE_EVERY = 20  # iterations
WINDOW = 10  # steps between two looks at a descent's pace
CATCH_UP = 0.2  # of its gap to the best point, which a descent must close in each window
FIRST_HOPE = 0.12  # of K, which it must shed in each window while K* may well be 0


@state
class Plus:
    """The descent under way, and what it is judged by."""

    descent: Any
    thresholds: Thresholds
    hope: float
    lowest: float  # K in this descent
    mark: float  # `lowest` a window ago
    rival: float = math.inf  # the best K before this descent
    steps: int = 0
    tries: int = 0
    is_over: bool = False


@jitable
def iterate(model: Model, run: Run, plus: Plus, rng: np.random.Generator) -> None:
    """A probe, a step of the descent, or a fresh start."""
    descent = plus.descent
    if run.iterations % PROBE_EVERY == PROBE_EVERY - 1:
        run.phase = Phase.SEARCH
        draw_point(model, rng, False, run.trial)
        offer(run, run.trial, evaluate(model, run, run.trial))
    else:
        paid = run.passes
        if not plus.is_over:
            plus.is_over = not descent.step(model, run) or is_too_slow(plus)
        if plus.is_over and run.passes == paid:
            run.phase = Phase.SEARCH
            descent.restart(model, run, rng, plus.tries)
            judge_afresh(plus, run)
        offer(run, descent.w, descent.value)
    if run.value < plus.thresholds.stop_below:
        run.stop = Stop.EPSILON


@jitable
def is_too_slow(plus: Plus) -> bool:
    """Whether the descent, at its present pace, is unlikely to beat the best point by much."""
    plus.lowest = min(plus.lowest, plus.descent.value)
    plus.steps += 1
    if plus.steps % WINDOW:
        return False
    fall, plus.mark = plus.mark - plus.lowest, plus.lowest
    needed = CATCH_UP * max(plus.lowest - plus.rival, 0.0) + plus.hope * plus.lowest
    return not fall >= needed + plus.thresholds.epsilon_prime


@jitable
def judge_afresh(plus: Plus, run: Run) -> None:
    """Two descents that end level suggest that K* is positive, and that patience is needed."""
    plus.hope *= 0.12 if abs(plus.lowest - plus.rival) < 0.02 * plus.lowest else 0.93
    plus.lowest = plus.mark = plus.descent.value
    plus.rival, plus.steps, plus.is_over = run.value, 0, False
    plus.tries += 1


def prepare(model: Any, thresholds: Thresholds) -> tuple[Model, Callable[[Run], Plus]]:
    """The model in the form to be run, and what makes a run's memory."""
    runnable = as_model(model)
    if runnable.lower.size > scoring.MOST_WEIGHTS and not isinstance(runnable, PlainModel):
        runnable = PlainModel(model)

    def begin(run: Run) -> Plus:
        if isinstance(runnable, PlainModel):
            return Plus(
                Squarem(run, thresholds.epsilon_prime), thresholds, 0.0, run.value, run.value
            )
        return Plus(scoring.begin(model, run), thresholds, FIRST_HOPE, run.value, run.value)

    return runnable, begin


driver = Driver(iterate)


def run_hrem_plus(
    model: Any,
    w0: ArrayLike,
    *,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Run hrem-plus from w0: Fisher scoring on a `Perceptron`, accelerated em on other models."""
    runnable, begin = prepare(model, make_thresholds(model, epsilon, epsilon_prime))
    return driver.run(runnable, w0, begin, controls)

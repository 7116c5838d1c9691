"""em, begun again from a fresh start wherever HRem would begin to search."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.algorithms.em import em_iteration
from hrem_core.contract import Array
from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable, state
from hrem_core.models import Model, is_small
from hrem_core.result import Phase, Result, Stop
from hrem_core.run import Run, evaluate, offer
from hrem_core.settings import EPSILON, Thresholds, make_thresholds


@state
class Descent:
    """The em run under way, which may be above the best point."""

    w: Array
    value: float
    stalled: bool


@jitable
def begin(model: Model, run: Run) -> Descent:
    """The first descent starts at w0."""
    return Descent(run.w.copy(), run.value, False)


@jitable
def iterate(
    model: Model,
    run: Run,
    descent: Descent,
    settings: tuple[bool, Thresholds],
    rng: np.random.Generator,
) -> None:
    """One em step, or one fresh start."""
    small, thresholds = settings
    if descent.stalled:
        run.phase = Phase.SEARCH
        model.draw(rng, small, descent.w)
        descent.value, descent.stalled = evaluate(model, run, descent.w), False
    else:
        value = em_iteration(model, run, descent.w, descent.value)
        fall = descent.value - value
        descent.stalled = not (fall > 0 and fall >= thresholds.epsilon_prime)
        if fall > 0:
            descent.value = value
    offer(run, descent.w, descent.value)
    if run.value < thresholds.stop_below:
        run.stop = Stop.EPSILON


driver = Driver(begin, iterate)


def run_em_restarts(
    model: Any,
    w0: ArrayLike,
    *,
    start: str = "box",
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Run em from w0, and from a new start, "box" or "small", whenever it gains < epsilon_prime."""
    settings = is_small(start), make_thresholds(model, epsilon, epsilon_prime)
    return driver.run(model, w0, settings, controls)

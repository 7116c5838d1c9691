"""em, begun again from a fresh start wherever HRem would begin to search."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.algorithms.em import em_iteration
from hrem_core.contract import EPSILON, Array
from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable
from hrem_core.jit.state import state
from hrem_core.models import Model, is_small
from hrem_core.result import Phase, Result, Stop
from hrem_core.run import Run, evaluate, offer
from hrem_core.settings import Thresholds, make_thresholds


@state
class Restarts:
    """The em run under way, which may be above the best point."""

    w: Array
    value: float
    thresholds: Thresholds
    small: bool
    stalled: bool = False


@jitable
def iterate(model: Model, run: Run, descent: Restarts, rng: np.random.Generator) -> None:
    """One em step, or one fresh start."""
    if descent.stalled:
        run.phase = Phase.SEARCH
        model.draw(rng, descent.small, descent.w)
        descent.value, descent.stalled = evaluate(model, run, descent.w), False
    else:
        fall = em_iteration(model, run, descent)
        descent.stalled = not fall >= descent.thresholds.epsilon_prime
    offer(run, descent.w, descent.value)
    if run.value < descent.thresholds.stop_below:
        run.stop = Stop.EPSILON


driver = Driver(iterate)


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
    settings = make_thresholds(model, epsilon, epsilon_prime), is_small(start)
    return driver.run(model, w0, lambda run: Restarts(run.w.copy(), run.value, *settings), controls)

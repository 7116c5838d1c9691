"""The state that an algorithm shares with the driver."""

import math

import numpy as np

from hrem_core.contract import Array
from hrem_core.jit.decorators import jitable, state
from hrem_core.jit.vectors import assign, is_inside
from hrem_core.models import Model
from hrem_core.result import Phase, Stop


@state
class Run:
    """The best point so far, and what has been spent."""

    w: Array
    value: float  # K(w)
    trial: Array  # scratch for the point to be tried next
    passes: int
    budget: int
    phase: Phase  # of the last iteration
    stop: Stop


@jitable
def begin_run(model: Model, w0: Array, budget: int) -> Run:
    """Evaluate the start, which is the first pass."""
    value = model.objective(w0)
    return Run(w0.copy(), value, np.empty_like(w0), 1, budget, Phase.START, Stop.RUNNING)


@jitable
def evaluate(model: Model, run: Run, point: Array) -> float:
    """K at a point. One outside the box or past the budget is not evaluated, and loses."""
    if run.passes >= run.budget or not is_inside(point, model.lower, model.upper):
        return math.inf
    run.passes += 1
    return model.objective(point)


@jitable
def offer(run: Run, point: Array, value: float) -> bool:
    """Move to the point if it is strictly better. A NaN is not."""
    if not value < run.value:
        return False
    assign(run.w, point)
    run.value = value
    return True

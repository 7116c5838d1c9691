"""The state that an algorithm shares with the driver."""

import math

from hrem_core.contract import Array
from hrem_core.jit.decorators import jitable
from hrem_core.jit.state import state
from hrem_core.jit.vectors import assign, is_inside
from hrem_core.models import Model
from hrem_core.result import Phase, Stop


@state
class Run:
    """The best point so far, and what has been spent."""

    w: Array
    value: float  # K(w)
    trial: Array  # scratch for the point to be tried next
    budget: int
    passes: int = 1  # the start's evaluation
    iterations: int = 0
    phase: int = Phase.START  # of the last iteration
    stop: int = Stop.RUNNING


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

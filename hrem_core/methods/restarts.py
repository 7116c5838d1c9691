"""em, begun again from a fresh start whenever it stalls."""

import math
from typing import Any

from numpy.random import Generator

from hrem_core._jit.decorators import jitable
from hrem_core._jit.links import Callback
from hrem_core._jit.state import state
from hrem_core.contract import EPSILON
from hrem_core.methods.descents import descent_from
from hrem_core.model.space import Params
from hrem_core.running.driver import Loop
from hrem_core.running.problem import Problem
from hrem_core.running.result import Stop
from hrem_core.running.settings import Thresholds, make_thresholds


@state
class Restarts:
    descent: Any  # the `Descent` under way, which may be above the best point
    given: Thresholds
    draw: Callback  # puts a fresh start into the point
    give_up: float  # the least fall of a descent that does not lead
    stalled: bool = False


@jitable
def _least_fall(problem: Problem, restarts: Restarts) -> float:
    is_behind = restarts.descent.point.value > problem.best.value
    return max(restarts.given.epsilon_prime, is_behind * restarts.give_up)


@jitable
def iterate(problem: Problem, restarts: Restarts, rng: Generator) -> None:
    """One step of the descent, or one fresh start."""
    descent, point = restarts.descent, restarts.descent.point
    if restarts.stalled:
        restarts.draw.call()
        problem.begin_at(point, point.w)
        descent.start_over()
        restarts.stalled = not point.value < math.inf
    else:
        fall = descent.advance(problem, _least_fall(problem, restarts))
        restarts.stalled = problem.has_stalled(point, fall, _least_fall(problem, restarts))
    if problem.best.value < restarts.given.stop_below:
        problem.stop = Stop.EPSILON


loop = Loop(iterate)


def em_restarts(
    problem: Problem,
    params: Params,
    rng: Generator,
    start: str | None = None,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    give_up: float = 0.0,
    accelerate: str | None = None,
) -> None:
    model, point = problem.model, problem.point(params)
    model.require_start(start)

    def draw() -> float:
        point.w[:] = model.draw(rng, start)
        return 0.0

    given = make_thresholds(model, epsilon, epsilon_prime)
    descent = descent_from(problem, point, accelerate)
    loop(problem, Restarts(descent, given, Callback(draw), give_up), rng)

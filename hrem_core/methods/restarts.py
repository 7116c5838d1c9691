"""em, begun again from a fresh start whenever it stalls."""

import math

from numpy.random import Generator

from hrem_core._jit.decorators import jitable
from hrem_core._jit.links import Callback
from hrem_core._jit.state import state
from hrem_core.contract import EPSILON
from hrem_core.model.space import Params
from hrem_core.running.driver import Loop
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from hrem_core.running.result import Stop
from hrem_core.running.settings import Thresholds, make_thresholds


@state
class Restarts:
    """The descent under way, which may be above the best point."""

    point: Point
    given: Thresholds
    draw: Callback  # puts a fresh start into the point
    give_up: float  # the least fall of a descent that does not lead
    stalled: bool = False


@jitable
def iterate(problem: Problem, descent: Restarts, rng: Generator) -> None:
    """One em step, or one fresh start."""
    if descent.stalled:
        descent.draw.call()
        problem.begin_at(descent.point, descent.point.w)
        descent.stalled = not descent.point.value < math.inf
    else:
        fall = problem.em_step(descent.point)
        is_behind = descent.point.value > problem.best.value
        least = max(descent.given.epsilon_prime, is_behind * descent.give_up)
        descent.stalled = problem.has_stalled(descent.point, fall, least)
    if problem.best.value < descent.given.stop_below:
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
) -> None:
    model, point = problem.model, problem.point(params)
    model.require_start(start)

    def draw() -> float:
        point.w[:] = model.draw(rng, start)
        return 0.0

    given = make_thresholds(model, epsilon, epsilon_prime)
    loop(problem, Restarts(point, given, Callback(draw), give_up), rng)

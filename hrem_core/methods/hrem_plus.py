"""hrem-plus: quick descents that are given up early, and a fixed share of uniform probes.

Only the probes and the best point matter to the convergence theorem; the descents make it quick.
"""

from typing import Any

from numpy.random import Generator

from hrem_core._jit.decorators import jitable
from hrem_core._jit.state import state
from hrem_core._jit.vectors import fill_uniform
from hrem_core.contract import EPSILON
from hrem_core.methods import hopping, scoring
from hrem_core.model.space import Params
from hrem_core.running.driver import Loop
from hrem_core.running.problem import Problem
from hrem_core.running.region import Region
from hrem_core.running.result import Phase, Stop
from hrem_core.running.settings import make_thresholds

PROBE_EVERY = 20  # iterations


@state
class Plus:
    descent: Any  # `Scoring` on a perceptron, and `Hopping` on any other model
    region: Region
    stop_below: float
    is_over: bool = False


@jitable
def iterate(problem: Problem, plus: Plus, rng: Generator) -> None:
    """A probe, a step of the descent, or the start of a new one."""
    descent, paid = plus.descent, problem.passes
    if problem.iterations % PROBE_EVERY == PROBE_EVERY - 1:
        problem.phase = Phase.SEARCH
        fill_uniform(problem.source, plus.region.lower, plus.region.upper, rng)
        problem.trial[:] = problem.best.w
        plus.region.place(problem.source, problem.trial)
        rival, value = problem.best.value, problem.evaluate(problem.trial)
        if value < rival and descent.follow(problem, problem.trial, value):
            plus.is_over, problem.strayed = False, True
    else:
        if not plus.is_over:
            plus.is_over = not descent.step(problem)
        if plus.is_over and problem.passes == paid:
            descent.restart(problem, rng)
            plus.is_over = False
    if problem.best.value < plus.stop_below:
        problem.stop = Stop.EPSILON


loop = Loop(iterate)


def begin(
    problem: Problem,
    params: Params,
    rng: Generator,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
) -> Plus:
    model, point = problem.model, problem.point(params)
    given = make_thresholds(model, epsilon, epsilon_prime)
    curvature = getattr(model, "curvature", None) if point.w.size <= scoring.MOST_WEIGHTS else None
    descent: scoring.Scoring | hopping.Hopping
    if curvature:
        net, score, matrix = curvature
        descent = scoring.begin(point, net, score, matrix, given.epsilon_prime)
    else:
        descent = hopping.begin(problem, point, given.epsilon_prime, rng)
    return Plus(descent, problem.region, given.stop_below)


def hrem_plus(problem: Problem, params: Params, rng: Generator, **thresholds: Any) -> None:
    loop(problem, begin(problem, params, rng, **thresholds), rng)

"""em (section 1 of the paper): e- and m-projections in turn."""

from numpy.random import Generator

from hrem_core._jit.decorators import jitable
from hrem_core.model.space import Params
from hrem_core.running.driver import Loop
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from hrem_core.running.result import Stop

LEAST_FALL = 1e-13


@jitable
def iterate(problem: Problem, W: Point, rng: Generator) -> None:
    fall = problem.em_step(W)  # (3) the e-projection, (4) the m-projection
    if not fall >= LEAST_FALL:  # (2) repeat until K no longer falls
        problem.stop = Stop.STALLED


loop = Loop(iterate)


def em(problem: Problem, params: Params, rng: Generator) -> None:
    loop(problem, problem.point(params), rng)  # (1)

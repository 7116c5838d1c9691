"""Solis-Wets random search (section 2 of the paper), with a sigma that never shrinks."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from hrem_core._jit.decorators import jitable
from hrem_core._jit.state import state
from hrem_core._jit.vectors import fill_normal
from hrem_core.contract import Array
from hrem_core.model.space import Params
from hrem_core.running.driver import Loop
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from hrem_core.running.region import Region
from hrem_core.running.settings import make_sigma


@state
class Walk:
    """The point W in its region, and the proposal xi ~ N(b, sigma**2 I)."""

    W: Point
    region: Region
    sigma: Array
    b: Array
    xi: Array


def begin(problem: Problem, params: Params, sigma: ArrayLike | None) -> Walk:
    """Step (1): W_0 is the start, and b_0 = 0."""
    W, region = problem.point(params), problem.region
    return Walk(W, region, make_sigma(region, sigma), b=np.zeros_like(W.w), xi=np.zeros_like(W.w))


@jitable
def iterate(problem: Problem, walk: Walk, rng: Generator) -> None:
    W, sigma, b, xi = walk.W, walk.sigma, walk.b, walk.xi
    fill_normal(xi, rng)
    xi[:] = b + sigma * xi  # (2)
    if problem.try_move(W, walk.region, +1.0, xi):  # (3.1) K(W + xi) < K(W)
        b[:] = 0.4 * xi + 0.2 * b
    elif problem.try_move(W, walk.region, -1.0, xi):  # (3.2) K(W - xi) < K(W)
        b[:] = b - 0.4 * xi
    else:  # (3.3)
        b[:] = 0.5 * b


loop = Loop(iterate)


def solis_wets(
    problem: Problem, params: Params, rng: Generator, sigma: ArrayLike | None = None
) -> None:
    loop(problem, begin(problem, params, sigma), rng)

"""HRem (section 3 of the paper): em until it stalls, then Solis-Wets until one move gains much.

The loop counts k, and ends the run at k = NUM in steps (6), (11) and (14).
"""

from typing import Any

from numpy.random import Generator
from numpy.typing import ArrayLike

from hrem_core._jit.decorators import jitable
from hrem_core._jit.state import state
from hrem_core.model.space import Params
from hrem_core.paper import solis_wets
from hrem_core.running.driver import Loop
from hrem_core.running.problem import Problem
from hrem_core.running.result import Stop
from hrem_core.running.settings import Thresholds, make_thresholds


@state
class Hybrid:
    given: Thresholds
    walk: solis_wets.Walk
    searching: bool = False


def begin(
    problem: Problem, params: Params, sigma: ArrayLike | None = None, **thresholds: Any
) -> Hybrid:
    """Step (1): choose epsilon, epsilon' and G. The run begins with em."""
    given = make_thresholds(problem.model, **thresholds)
    return Hybrid(given, solis_wets.begin(problem, params, sigma))


@jitable
def iterate(problem: Problem, hybrid: Hybrid, rng: Generator) -> None:
    """Steps (3) to (15). W.value is K1."""
    given, W = hybrid.given, hybrid.walk.W
    K2 = W.value  # (3), (8)
    if not hybrid.searching:
        fall = problem.em_step(W)  # (4), (5)
        if not fall >= given.epsilon_prime:  # (7)
            hybrid.searching = True
            hybrid.walk.b[:] = 0.0
    else:
        solis_wets.iterate(problem, hybrid.walk, rng)  # (9), (10), (12)
        if K2 - W.value > max(given.epsilon, given.G * abs(K2)):  # (14)
            hybrid.searching = False
    if W.value < given.stop_below:  # (6), (13)
        problem.stop = Stop.EPSILON


loop = Loop(iterate)


def hrem(problem: Problem, params: Params, rng: Generator, **settings: Any) -> None:
    loop(problem, begin(problem, params, **settings), rng)

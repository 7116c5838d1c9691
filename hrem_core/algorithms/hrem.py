"""HRem (section 3 of the paper): em until it stalls, then Solis-Wets until one move gains much.

The driver counts k, and ends the run at k = NUM in steps (6), (11) and (14).
"""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.algorithms import solis_wets
from hrem_core.algorithms.em import em_iteration
from hrem_core.contract import EPSILON, GAIN
from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable
from hrem_core.jit.state import state
from hrem_core.models import Model
from hrem_core.result import Result, Stop
from hrem_core.run import Run
from hrem_core.settings import Thresholds, make_sigma, make_thresholds


@state
class Hybrid:
    """Step (1): the thresholds. The run begins with em."""

    thresholds: Thresholds
    walk: solis_wets.Walk
    searching: bool = False


@jitable
def iterate(model: Model, run: Run, hybrid: Hybrid, rng: np.random.Generator) -> None:
    """Steps (3) to (15). run.value is K1."""
    given = hybrid.thresholds
    k2 = run.value  # (3), (8)
    if not hybrid.searching:
        fall = em_iteration(model, run, run)  # (4), (5)
        if not fall >= given.epsilon_prime:  # (7)
            hybrid.searching = True
            hybrid.walk.b[:] = 0.0
    else:
        solis_wets.iterate(model, run, hybrid.walk, rng)  # (9), (10), (12)
        if k2 - run.value > max(given.gain * abs(k2), given.epsilon):  # (14)
            hybrid.searching = False
    if run.value < given.stop_below:  # (6), (13)
        run.stop = Stop.EPSILON


driver = Driver(iterate)


def run_hrem(
    model: Any,
    w0: ArrayLike,
    *,
    sigma: ArrayLike | None = None,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    gain: float = GAIN,
    **controls: Unpack[Controls],
) -> Result:
    """Run HRem from w0. The stop at K < epsilon needs a model whose `nonnegative` is true."""
    thresholds = make_thresholds(model, epsilon, epsilon_prime, gain)
    hybrid = Hybrid(thresholds, solis_wets.begin(make_sigma(model, sigma)))
    return driver.run(model, w0, lambda run: hybrid, controls)

"""HRem (section 3 of the paper): em until it stalls, then Solis-Wets until one move gains much.

The driver counts k, and ends the run at k = NUM in steps (6), (11) and (14).
"""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.algorithms import solis_wets
from hrem_core.algorithms.em import em_iteration
from hrem_core.contract import Array
from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable, state
from hrem_core.models import Model
from hrem_core.result import Result, Stop
from hrem_core.run import Run
from hrem_core.settings import EPSILON, GAIN, Thresholds, make_sigma, make_thresholds


@state
class Memory:
    """The phase that comes next, and the search's own memory."""

    searching: bool
    walk: solis_wets.Walk


@jitable
def begin(model: Model, run: Run) -> Memory:
    """Steps (1) and (2): start with em."""
    return Memory(False, solis_wets.begin(model, run))


@jitable
def iterate(
    model: Model,
    run: Run,
    memory: Memory,
    settings: tuple[Array, Thresholds],
    rng: np.random.Generator,
) -> None:
    """Steps (3) to (15). run.value is K1."""
    sigma, (epsilon, epsilon_prime, gain, stop_below) = settings
    k2 = run.value  # (3), (8)
    if not memory.searching:
        k = em_iteration(model, run, run.w, k2)  # (4)
        if k <= k2:
            run.value = k  # (5)
        if run.value == k2 or k2 - run.value < epsilon_prime:  # (7)
            memory.searching = True
            memory.walk.b.fill(0.0)
    else:
        solis_wets.iterate(model, run, memory.walk, sigma, rng)  # (9), (10), (12)
        if k2 - run.value > max(gain * abs(k2), epsilon):  # (14)
            memory.searching = False
    if run.value < stop_below:  # (6), (13)
        run.stop = Stop.EPSILON


driver = Driver(begin, iterate)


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
    settings = make_sigma(model, sigma), make_thresholds(model, epsilon, epsilon_prime, gain)
    return driver.run(model, w0, settings, controls)

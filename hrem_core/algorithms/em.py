"""em (section 1 of the paper): e- and m-projections in turn."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable
from hrem_core.jit.vectors import assign
from hrem_core.models import Model
from hrem_core.result import Phase, Result, Stop
from hrem_core.run import Run, evaluate

LEAST_FALL = 1e-13


@jitable
def em_iteration(model: Model, run: Run, point: Any) -> float:
    """Steps (3) and (4), on anything with a `w` and its `value`. Returns the fall in K.

    By Theorem 1, K does not rise. If it does, by rounding or by a faulty step, the point stays.
    """
    run.phase = Phase.EM
    model.em_step(point.w, run.trial)
    value = evaluate(model, run, run.trial)
    fall = point.value - value
    if fall >= 0:
        assign(point.w, run.trial)
        point.value = value
    return fall


@jitable
def iterate(model: Model, run: Run, memory: None, rng: np.random.Generator) -> None:
    """Step (2): repeat until K no longer falls."""
    fall = em_iteration(model, run, run)
    if not fall >= LEAST_FALL:
        is_rounding = fall >= -1e-9 * (1 + abs(run.value))
        run.stop = Stop.STALLED if is_rounding else Stop.EM_FAILED


driver = Driver(iterate)


def run_em(model: Any, w0: ArrayLike, **controls: Unpack[Controls]) -> Result:
    """Run em from w0 until it stalls. For the keywords, see `Controls`."""
    return driver.run(model, w0, lambda run: None, controls)

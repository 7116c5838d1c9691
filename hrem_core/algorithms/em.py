"""em (section 1 of the paper): e- and m-projections in turn."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.contract import Array
from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable
from hrem_core.jit.vectors import assign
from hrem_core.models import Model
from hrem_core.result import Phase, Result, Stop
from hrem_core.run import Run, evaluate

LEAST_FALL = 1e-13


@jitable
def em_iteration(model: Model, run: Run, w: Array, k: float) -> float:
    """Steps (3) and (4) from w, where K is k. Returns K at the new point.

    Theorem 1 says that K does not rise. If it does, by rounding or by a faulty step, w stays.
    """
    run.phase = Phase.EM
    model.em_step(w, run.trial)
    stepped = evaluate(model, run, run.trial)
    if stepped <= k:
        assign(w, run.trial)
    return stepped


@jitable
def begin(model: Model, run: Run) -> None:
    """em remembers nothing."""


@jitable
def iterate(model: Model, run: Run, memory: None, settings: None, rng: np.random.Generator) -> None:
    """Step (2): repeat until K no longer falls."""
    before = run.value
    after = em_iteration(model, run, run.w, before)
    if after <= before:
        run.value = after
    if not before - after >= LEAST_FALL:
        is_rounding = after - before <= 1e-9 * (1 + abs(before))
        run.stop = Stop.STALLED if is_rounding else Stop.EM_FAILED


driver = Driver(begin, iterate)


def run_em(model: Any, w0: ArrayLike, **controls: Unpack[Controls]) -> Result:
    """Run em from w0 until it stalls. For the keywords, see `Controls`."""
    return driver.run(model, w0, None, controls)

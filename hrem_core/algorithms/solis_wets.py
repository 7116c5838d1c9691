"""Solis-Wets random search (section 2 of the paper), with a sigma that never shrinks."""

from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.contract import Array
from hrem_core.driver import Controls, Driver
from hrem_core.jit.decorators import jitable
from hrem_core.jit.state import state
from hrem_core.jit.vectors import combine, draw_normal
from hrem_core.models import Model
from hrem_core.result import Phase, Result
from hrem_core.run import Run, evaluate, offer
from hrem_core.settings import make_sigma


@state
class Walk:
    """The proposal xi ~ N(b, sigma**2 I)."""

    sigma: Array
    b: Array
    xi: Array


def begin(sigma: Array) -> Walk:
    """Step (1): b_0 = 0."""
    return Walk(sigma, b=np.zeros(sigma.size), xi=np.zeros(sigma.size))


@jitable
def iterate(model: Model, run: Run, walk: Walk, rng: np.random.Generator) -> None:
    """Steps (2) and (3)."""
    run.phase = Phase.SEARCH
    b, xi = walk.b, walk.xi
    draw_normal(xi, b, walk.sigma, rng)  # (2)
    if moves(model, run, +1.0, xi):  # (3.1)
        combine(b, 0.4, xi, 0.2, b)
    elif moves(model, run, -1.0, xi):  # (3.2)
        combine(b, 1.0, b, -0.4, xi)
    else:  # (3.3)
        combine(b, 0.5, b, 0.0, xi)


@jitable
def moves(model: Model, run: Run, sign: float, xi: Array) -> bool:
    """Go to W + sign * xi if K is lower there."""
    combine(run.trial, 1.0, run.w, sign, xi)
    return offer(run, run.trial, evaluate(model, run, run.trial))


driver = Driver(iterate)


def run_solis_wets(
    model: Any, w0: ArrayLike, *, sigma: ArrayLike | None = None, **controls: Unpack[Controls]
) -> Result:
    """Search from w0. `sigma` is one number or one a coordinate; by default 0.3 of each width."""
    return driver.run(model, w0, lambda run: begin(make_sigma(model, sigma)), controls)

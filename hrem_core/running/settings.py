"""The settings of Solis-Wets and HRem, with their defaults."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from hrem_core._jit.state import state
from hrem_core.contract import EPSILON, GAIN, Array
from hrem_core.errors import InputError
from hrem_core.model.packed import PackedModel
from hrem_core.running.region import Region
from hrem_core.support.arguments import finite_array, number, require_all

SIGMA_SHARE = 0.3  # of each coordinate's width


@state
class Thresholds:
    """The paper's epsilon, epsilon' and G."""

    epsilon: float
    epsilon_prime: float
    G: float
    stop_below: float  # epsilon, or -inf for an objective that may be negative


def make_thresholds(
    model: PackedModel,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    gain: float | None = None,
) -> Thresholds:
    """Check them. epsilon' defaults to 1e-8, or to epsilon where that is more."""
    epsilon = number("epsilon", epsilon)
    if epsilon_prime is None:
        epsilon_prime = max(epsilon, EPSILON)
    if number("epsilon_prime", epsilon_prime) < epsilon:
        raise InputError(f"epsilon_prime must be at least epsilon: {epsilon_prime} < {epsilon}")
    if gain is None:  # where a fit can collapse, every move must be descended from before it counts
        gain = 0.0 if model.collapse_rule else GAIN
    if number("gain", gain) >= 1:
        raise InputError(f"gain, the paper's G, must be below 1, not {gain}")
    stop_below = epsilon if model.nonnegative else -math.inf
    # With epsilon' = 0, an em step that gains nothing must still count as a stall.
    return Thresholds(epsilon, max(float(epsilon_prime), math.ulp(0.0)), float(gain), stop_below)


def make_sigma(region: Region, sigma: ArrayLike | None) -> Array:
    """The proposals' standard deviation in each coordinate. It is 0 where the box has no width."""
    width = region.upper - region.lower
    if sigma is None:
        return SIGMA_SHARE * width
    if isinstance(sigma, Real):
        return np.where(width > 0, number("sigma", sigma, positive=True), 0.0)
    sigma = finite_array("sigma", sigma, width.shape)
    require_all(sigma > 0, "sigma", sigma, "must be positive")
    return np.where(width > 0, sigma, 0.0)

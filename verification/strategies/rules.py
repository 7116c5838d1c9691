"""Which parameters of the ready families are feasible, and which fits have collapsed."""

import numpy as np

from hrem_core.contract import Array
from verification.strategies.emissions import Arrays
from verification.strategies.posterior import covariance_matrices, responsibilities, row_weights

ROUNDING = 1e-8  # allowed in a sum of probabilities, a bound or a symmetry
# Of the data's variance. Above it, rounding in a determinant stays well below a rise that counts.
NARROW = 1e-5
# In expected rows. Libraries guard their divisions below these: hmmlearn at 1e-5, for a state.
EMPTY_COMPONENT, EMPTY_STATE = 1e-7, 1e-5


def feasible(params: Arrays, data: Arrays) -> bool:
    """Whether these are the parameters of a mixture or hidden Markov model."""
    return not why_infeasible(params)


def why_infeasible(params: Arrays) -> str:
    """The first constraint that is broken, or an empty string."""
    for key, value in params.items():
        if not np.isfinite(value).all():
            return f"{key} is not finite"
        is_distribution = key in ("weights", "start", "transitions")
        if (is_distribution or key in ("rates", "probabilities")) and np.min(value) < 0:
            return f"{key} has a negative entry"
        if is_distribution and np.abs(np.sum(value, axis=-1) - 1).max() > ROUNDING:
            return f"{key} sums to {np.sum(value, axis=-1).tolist()}, not to 1"
        if key == "probabilities" and np.max(value) > 1 + ROUNDING:
            return "probabilities has an entry above 1"
        if key == "variances" and np.min(value) <= 0:
            return "variances has an entry that is not positive"
        if key == "covariances":
            if np.abs(value - value.swapaxes(-1, -2)).max() > ROUNDING * np.abs(value).max():
                return "covariances is not symmetric"
            if np.linalg.eigvalsh(value).min() <= 0:
                return "covariances is not positive definite"
    return ""


def degenerate(params: Arrays, data: Arrays) -> bool:
    """Whether a variance is near zero beside the data's, or a component or state is empty.

    A state that is never left counts as empty: its transitions have no data.
    """
    if is_narrow(params, data):
        return True
    if "transitions" in params and (np.sum(params["transitions"], axis=-1) == 0).any():
        return True
    if why_infeasible(params):
        return False
    with np.errstate(all="ignore"):
        mass = _masses(params, data)
    if "transitions" in params:
        leaving = np.delete(mass, np.cumsum(data["lengths"]) - 1, axis=0)
        if leaving.sum(axis=(0, 2)).min() < EMPTY_STATE:
            return True
    return bool(mass.sum(axis=0).min() < EMPTY_COMPONENT)


def is_narrow(params: Arrays, data: Arrays) -> bool:
    """Whether a variance, in some direction, is near zero beside the data's."""
    return "means" in params and _narrowest(covariance_matrices(params), data["x"]) < NARROW


def is_collapsing(params: Arrays, data: Arrays) -> bool:
    """Whether the exact step from here takes a variance near zero.

    For counts and bits that is a rate of 0 or a probability of 0 or 1.
    """
    x, mass = data["x"], np.moveaxis(_masses(params, data), 0, -1)
    share = mass / mass.sum(axis=-1, keepdims=True)
    means = share @ x
    if "rates" in params:
        return bool(means.min() < 1e-300)
    if "probabilities" in params:
        return bool(means.min() < 1e-300 or means.max() > 1 - 1e-14)
    apart = x - means[..., None, :]
    matrices = np.einsum("...r,...ri,...rj->...ij", share, apart, apart)
    if "variances" in params:
        matrices = matrices * np.eye(x.shape[1])
    return _narrowest(matrices, x) < 10 * NARROW


def _masses(params: Arrays, data: Arrays) -> Array:
    return (responsibilities(params, data).T * row_weights(data)).T


def _narrowest(matrices: Array, x: Array) -> float:
    """The size of the lowest eigenvalue, with the data's deviations as units."""
    if not np.ptp(x, axis=0).all():
        return 0.0
    if not np.isfinite(matrices).all():
        return np.inf
    deviations = x.std(axis=0)
    return abs(np.linalg.eigvalsh(matrices / np.outer(deviations, deviations)).min())

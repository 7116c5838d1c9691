"""Which parameters of the ready families are feasible, and which fits have collapsed."""

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.constraints import NAMED
from verification.oracles.families import (
    covariance_matrices,
    is_categorical,
    responsibilities,
    row_weights,
)
from verification.strategies.emissions import Arrays

SINGLE_ROUNDING = 1e-5  # allowed in a sum of probabilities that may be in single precision
_CONSTRAINTS = {
    **dict.fromkeys(("weights", "start", "transitions"), "simplex"),
    "rates": "nonnegative",
    "probabilities": "probability",
    "variances": "positive",
    "covariances": "covariance",
}
# Share of the data's variance. Above it, rounding in a determinant cannot look like a rise.
NARROW = 1e-5
# In expected rows. Libraries guard their divisions below these (hmmlearn at 1e-5, for a state).
EMPTY_COMPONENT, EMPTY_STATE = 1e-7, 1e-5


def feasible(params: Arrays, data: Arrays) -> bool:
    """Whether these are the parameters of a mixture or hidden Markov model."""
    return not why_infeasible(params)


def why_infeasible(params: Arrays) -> str:
    """The first constraint that is broken, or an empty string."""
    for name, word in constraints_of(params).items():
        if cause := NAMED[word].complaint(np.asarray(params[name]), SINGLE_ROUNDING):
            return f"{name!r} {cause}"
    return ""


def constraints_of(params: Arrays) -> dict[str, str]:
    """The constraints of a ready family's parameters."""
    words = _CONSTRAINTS | ({"probabilities": "simplex"} if is_categorical(params) else {})
    return {name: words.get(name, "real") for name in params}


def degenerate(params: Arrays, data: Arrays) -> bool:
    """Whether a variance is near zero beside the data's, or a component or state is empty.

    A state with fewer than 1e-5 expected transitions out of it counts as empty.
    """
    if _is_narrow(params, data):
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


def _is_narrow(params: Arrays, data: Arrays) -> bool:
    """Whether a variance, in some direction, is near zero beside the data's."""
    return "means" in params and _narrowest(covariance_matrices(params), data["x"]) < NARROW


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

"""From a user's rows to distinct inputs with masses and mean labels."""

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.contract import Array, PerceptronData
from hrem_core.errors import InputError
from hrem_core.support.arguments import finite_array, number, require_all, whole_number

MOST_HIDDEN = 16  # the sum over hidden states has 2**hidden terms
MOST_INPUTS = 1000  # the exact m-step factorises a matrix of this size
LARGEST_INPUT = 1e100  # its square must not overflow
# Limit on the output unit's activation. exp(-700) does not underflow.
LARGEST_ACTIVATION = 700


def checked_inputs(x: ArrayLike, columns: int | None = None) -> Array:
    """Rows of inputs, as a fresh array."""
    x = finite_array("x", x, (None, columns))
    require_all(np.abs(x) <= LARGEST_INPUT, "x", x, f"must be within ±{LARGEST_INPUT}")
    return x


def make_problem(
    x: ArrayLike, y: ArrayLike, hidden: int, bound: float, weight: ArrayLike | None
) -> PerceptronData:
    """Check the arguments, drop the rows of weight 0, and merge the rows with equal inputs."""
    hidden = whole_number("hidden, the number of hidden units,", hidden, 1, MOST_HIDDEN)
    bound = number("bound", bound, positive=True)
    if (hidden + 1) * bound > LARGEST_ACTIVATION:
        raise InputError(
            f"(hidden + 1) * bound must be at most {LARGEST_ACTIVATION}, not "
            f"{(hidden + 1) * bound:g}, or probabilities underflow; lower the bound"
        )
    x = checked_inputs(x)
    if len(x) == 0 or not 1 <= x.shape[1] <= MOST_INPUTS:
        raise InputError(
            f"x needs at least one row and 1 to {MOST_INPUTS:,} columns, but has shape {x.shape}"
        )
    y = finite_array("y", y, (len(x),))
    require_all((y >= 0) & (y <= 1), "y", y, "must hold labels in [0, 1]")
    weight = np.ones(len(x)) if weight is None else finite_array("weight", weight, (len(x),))
    require_all(weight >= 0, "weight", weight, "must not be negative")
    if not weight.any():
        raise InputError("weight must not be all zero")
    weight /= weight.max()  # so that the sum cannot overflow
    if not (used := weight > 0).all():
        x, y, weight = x[used], y[used], weight[used]
    first, group = _group_rows(x)
    mass = np.bincount(group, weight)
    labels = np.bincount(group, weight * y) / mass
    return PerceptronData(x[first], labels, mass / mass.sum(), hidden, bound)


def _group_rows(x: Array) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each distinct input, in the order given, and each row's group."""
    column = np.sort(x[:, 0])
    if (column[1:] != column[:-1]).all():
        # No row repeats, as in most measured data, so the slow sort below is not needed.
        return np.arange(len(x)), np.arange(len(x))
    whole_rows = (x + 0.0).view(np.dtype((np.void, x.strides[0])))  # + 0.0 turns -0.0 into 0.0
    _, first, group = np.unique(whole_rows.ravel(), return_index=True, return_inverse=True)
    order = np.argsort(first)
    return first[order], np.argsort(order)[group]


def second_moments(data: PerceptronData) -> Array:
    """The mean of x x^T, with a 1 put in front of x."""
    rows = np.insert(data.x, 0, 1.0, axis=1) * np.sqrt(data.weight)[:, None]
    return rows.T @ rows

"""When a Gaussian component of our own models is too thin to be believed."""

import numpy as np

from hrem_core.contract import Array

THIN = 1e-2  # of the pooled variance within components


def is_needle(rows: Array, spreads: Array, features: int) -> bool:
    """Whether a component has fewer than 3 (d + 1) rows, and in some direction is very thin.

    `spreads` holds each component's covariance matrix, or its variances.
    """
    few, pooled = rows < 3 * (features + 1), np.tensordot(rows / rows.sum(), spreads, 1)
    return bool(few.any()) and not exceeds(spreads[few], THIN * pooled, spreads.ndim == 3)


def exceeds(spreads: Array, least: Array, are_matrices: bool) -> bool:
    """Whether every variance is the larger, in every direction."""
    if not are_matrices:
        return bool((spreads > least).all())
    try:
        np.linalg.cholesky(spreads - least)
    except np.linalg.LinAlgError:
        return False
    return True

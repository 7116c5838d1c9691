"""When a Gaussian component of our own models is too thin to be believed.

Few rows and thinness make a component suspect, but a real tight cluster has both. So a suspect is
a needle only if chance could have offered as much: among n rows in d columns there are about
(e n / m)^d subsets of m rows to choose from, and each fits d of its rows exactly.
"""

import math
from collections.abc import Callable

import numpy as np

from hrem_core.contract import Array

THIN = 1e-2  # of the pooled variance within components
FEW = 6  # times (d + 1) rows
ENOUGH_EVIDENCE = 12.0  # nats


def find_needle(
    rows: Array, spreads: Array, features: int, loss_without: Callable[[int], float]
) -> int | None:
    """A component that is a needle, if there is one.

    `spreads` holds each component's covariance matrix, or its variances. `loss_without(c)` is the
    log-likelihood that is lost when the other components take over the rows of c.
    """
    pooled = np.tensordot(rows / rows.sum(), spreads, 1)
    for c in np.flatnonzero(rows < FEW * (features + 1)).tolist():
        if not exceeds(spreads[c], THIN * pooled, spreads.ndim == 3):
            m = rows[c]
            if (
                m <= features
                or not evidence(loss_without(c), m, rows.sum(), features) > ENOUGH_EVIDENCE
            ):
                return c
    return None


def evidence(loss: float, m: float, n: float, d: int) -> float:
    """For a component of m rows: what it gains, less what chance would."""
    return loss * (m - d) / m - d * math.log(math.e * n / m)


def exceeds(spreads: Array, least: Array, are_matrices: bool) -> bool:
    """Whether every variance is the larger, in every direction."""
    if not are_matrices:
        return bool((spreads > least).all())
    try:
        np.linalg.cholesky(spreads - least)
    except np.linalg.LinAlgError:
        return False
    return True

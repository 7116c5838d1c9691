"""Intervals and tests for success rates and expected running times."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.multitest import multipletests

from hrem_core.contract import Array

ALPHA = 0.05
RESAMPLES = 2000
# More runs are resampled in this many blocks, so that the cost stays linear and small.
BLOCKS = 1000


def rate_interval(successes: int, runs: int) -> tuple[float, float]:
    """The exact (Clopper-Pearson) interval of a success rate."""
    low, high = stats.binomtest(int(successes), int(runs)).proportion_ci(1 - ALPHA, "exact")
    return float(low), float(high)


def difference_interval(wins: int, losses: int, runs: int) -> tuple[float, float]:
    """Bonett and Price's interval for the difference of two rates from paired runs."""
    win, loss = (wins + 1) / (runs + 2), (losses + 1) / (runs + 2)
    error = math.sqrt((win + loss - (win - loss) ** 2) / (runs + 2))
    margin = float(stats.norm.isf(ALPHA / 2)) * error
    return max(win - loss - margin, -1.0), min(win - loss + margin, 1.0)


def mcnemar(wins: int, losses: int) -> float:
    """The two-sided p-value of the exact McNemar test, from the pairs that disagree."""
    return float(stats.binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values corrected by Holm's method, for the whole family that is given."""
    return multipletests(p_values, method="holm")[1].tolist() if len(p_values) else []


def ert(costs: ArrayLike, success: ArrayLike) -> float:
    """The expected running time: the cost of all runs for each success."""
    successes = int(np.count_nonzero(success))
    return float(np.sum(costs)) / successes if successes else math.inf


def ert_interval(costs: ArrayLike, success: ArrayLike, seed: int) -> tuple[float, float]:
    """A Bayesian bootstrap interval of ERT. With no success, its lower end still says something.

    A plain bootstrap covers too seldom where successes, or failures, are few. So each end is
    taken with one made-up run added against it: a success at the lowest cost seen, or a failure
    at the highest. With equal costs, that is exactly the Clopper-Pearson interval.
    """
    spent, won = np.asarray(costs, float), np.asarray(success, float)
    edges = np.linspace(0, len(spent), min(len(spent), BLOCKS), endpoint=False).astype(int)
    rng = np.random.default_rng(seed)
    weights = rng.standard_exponential((RESAMPLES, len(edges)))
    cost, successes = (weights @ np.add.reduceat(values, edges) for values in (spent, won))
    extra = rng.standard_exponential(RESAMPLES)
    low = _quantile((cost + extra * spent.min()) / (successes + extra), ALPHA / 2)
    if not won.any():
        return low, math.inf
    return low, _quantile((cost + extra * spent.max()) / successes, 1 - ALPHA / 2)


def _quantile(values: Array, share: float) -> float:
    # Rounded, since the last digits depend on how the machine multiplies matrices.
    return float(f"{np.quantile(values, share):.6g}")

"""The numbers behind the bound on false accusations in docs/faults.md."""

from math import exp

import numpy as np
import pytest
from scipy.stats import binom, chi2, norm

from verification.checks.search import bias, reach
from verification.checks.search import tail_bounds as surprise
from verification.engine.check import Violation

BOUND = 2 * exp(-surprise.LIMIT)


def rejects(test, *arguments):
    try:
        test(*arguments, "it")
    except Violation:
        return True
    return False


@pytest.mark.parametrize(("n", "p"), [(800, 0.5), (3000, 0.003), (64000, 2e-9)])
def test_the_exact_level_of_the_count_test_is_within_the_bound(n, p):
    rejected = [k for k in range(n + 1) if rejects(surprise.require_share, k, n, p)]
    assert 0 < binom.pmf(rejected, n, p).sum() <= BOUND


@pytest.mark.parametrize("n", [10, 1000, 64000])
def test_means_and_variances_are_rejected_only_beyond_the_bound(n):
    for tail, rejected in ((BOUND / 2, False), (1e-18, True)):
        mean = np.full(n, norm.isf(tail) / n**0.5)
        assert rejects(surprise.require_mean_zero, mean) == rejected
        for total in (chi2.isf(tail, n), chi2.ppf(tail, n)):
            assert (
                rejects(surprise.require_variance_one, np.full(n, (total / n) ** 0.5)) == rejected
            )


@pytest.mark.parametrize("scale", np.geomspace(0.1, 2.5, 25))
def test_a_normal_of_any_reasonable_scale_reaches_every_cell_often_enough(scale):
    def least(sigma, d):
        inside = 2 * norm.cdf(0.5 / sigma) - 1
        outer = norm.cdf(0.5 / sigma) - norm.cdf((0.375 if d == 1 else 0.25) / sigma)
        axes = 2 if 2 <= d <= 6 else 1
        return outer**axes * inside ** (d - axes)

    for d in (1, 2, 3, 6, 20):
        assert max(least(0.3 * scale * f, d) for f in reach.SIGMA_FACTORS) >= 1e-3
    sigma = scale / 4
    threshold = min(0.9, 1.05 * norm.ppf(0.75) * reach.TAIL_RATIO * sigma)
    assert norm.cdf(1 / sigma) - norm.cdf(threshold / sigma) >= 4e-4


def test_the_parts_sum_to_less_than_one_in_a_million():
    miss = (1 - 1e-3) ** reach.WAIT
    coverage = 2 * 1200 * miss + 2 * 32 * (1 - 0.02) ** (reach.WAIT // 20)
    spread, tails = 6 * miss, 4 * ((1 - 4e-4) ** reach.TAIL_WAIT + exp(-20))
    paper = 2000 * BOUND + 2000 * chi2.cdf(bias.DIMENSIONS / 4, bias.DIMENSIONS)
    assert 11 * (coverage + spread + tails + paper) < 1e-6  # with ten saved cases for each check

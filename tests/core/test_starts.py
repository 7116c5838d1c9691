"""The starts of the built-in mixtures."""

import numpy as np
from scipy.spatial.distance import cdist

from hrem_core.models.latent.starts import starting_posterior


def test_kmeans_ends_with_each_row_nearest_to_its_own_weighted_mean():
    rng = np.random.default_rng(0)
    for _ in range(5):
        x, weight = rng.standard_normal((60, 3)), rng.random(60)
        members = starting_posterior(x, weight, 4, "kmeans", 0.0, rng)
        means = (members.T * weight) @ x / (weight @ members)[:, None]
        assert (cdist(x, means).argmin(axis=1) == members.argmax(axis=1)).all()


def test_a_second_seed_is_drawn_by_its_weight_and_squared_distance():
    # The first seed is all but surely row 0. The rows at 1 and -2 then have the odds 2 to 4.
    x, weight = np.array([[0.0], [1.0], [-2.0]]), np.array([1e9, 2.0, 1.0])
    rng = np.random.default_rng(0)
    share = np.mean(
        [starting_posterior(x, weight, 2, "kmeans++", 0.0, rng)[1, 1] for _ in range(900)]
    )
    assert abs(share - 1 / 3) < 4 * np.sqrt(2 / 9 / 900)

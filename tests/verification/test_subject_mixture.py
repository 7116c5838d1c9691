"""The worked example of a model for studies."""

from pathlib import Path

import numpy as np
import pytest
from scipy import optimize, stats

from verification.isolation.loading import load

example = load(str(Path(__file__).parents[2] / "examples" / "mixture.py"))
model = example.model


def descend(w, steps):
    values = [model.objective(w)]
    for _ in range(steps):
        w = model.em_step(w)
        assert np.all((model.lower <= w) & (w <= model.upper))
        values.append(model.objective(w))
    return w, values


def test_the_objective_is_the_negative_log_likelihood():
    w = np.random.default_rng(0).uniform(model.lower, model.upper)
    mass, mean, variance = w.reshape(3, -1)
    density = stats.norm.pdf(model.x[:, None], mean, np.sqrt(variance)) @ mass / mass.sum()
    assert model.objective(w) == pytest.approx(-np.log(density).sum(), rel=1e-12)


def test_the_gradient_matches_differences():
    w = np.random.default_rng(1).uniform(model.lower, model.upper)
    expected = optimize.approx_fprime(w, model.objective, 1e-7)
    assert model.gradient(w) == pytest.approx(expected, abs=1e-4)


def test_em_never_rises_even_from_the_corners_of_the_box():
    rng = np.random.default_rng(0)
    for _ in range(30):
        corner = np.where(rng.random(len(model.lower)) < 0.5, model.lower, model.upper)
        assert np.diff(descend(corner, 20)[1]).max() < 1e-9


def test_em_has_local_optima_and_its_best_is_a_minimum_in_the_box():
    rng = np.random.default_rng(0)
    ends = sorted((descend(model.start(rng), 300)[0] for _ in range(12)), key=model.objective)
    best = model.objective(ends[0])
    assert model.objective(ends[-1]) > best + 5
    bounds = optimize.Bounds(model.lower, model.upper)
    assert optimize.minimize(model.objective, ends[0], bounds=bounds).fun > best - 1e-6


@pytest.mark.parametrize("x", [[], [1, 1], [0, np.nan], [[0, 1]]])
def test_unusable_data_are_refused(x):
    with pytest.raises(ValueError, match="x must be"):
        example.GaussianMixture(x)

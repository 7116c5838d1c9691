"""hrem-plus's descent on a perceptron, one rule at a time."""

import math

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose

from hrem_core import Perceptron, Phase, run_hrem_plus
from hrem_core._jit.decorators import KERNEL
from hrem_core.methods import hrem_plus
from hrem_core.models.perceptron.fisher import PLAIN, WITH_TAILS
from hrem_core.models.perceptron.starts import draw_network
from hrem_core.running.problem import Problem

step = numba.njit(**KERNEL)(lambda descent, problem: descent.step(problem))


def begun(model, w):
    problem = Problem(model.packed, np.array(w, float), budget=1000)
    return problem, hrem_plus.begin(problem, {"w": problem.first.w}, None, epsilon=0).descent


def activations(model, w):
    """The root mean square of each unit's activation."""
    problem, m = model.problem, model.problem.hidden
    hidden = np.insert(problem.x, 0, 1, axis=1) @ w[: -m - 1].reshape(m, -1).T
    output = w[-m - 1] + (np.arange(2**m)[:, None] >> np.arange(m) & 1) @ w[-m:]
    return np.sqrt([*(problem.weight @ hidden**2), np.mean(output**2)])


def test_a_step_is_damped_and_capped():
    x = np.random.default_rng(0).standard_normal((270, 2)) * [1, 3] + [0.5, 0]
    model = Perceptron(x, np.where(x[:, 0] * x[:, 1] > 0, 0.9, 0.1), hidden=2, bound=200)
    for seed in range(8):
        w = np.random.default_rng(seed).standard_normal(9) / 2
        (zero, one), slopes = model.linearise(w)
        fisher = (slopes.T * model.problem.weight * zero * one) @ slopes
        move = -np.linalg.solve(fisher + 0.005 * model.packed.geometry.metric, model.gradient(w))
        expected = w + min(1, 2 / activations(model, move).max()) * move
        problem, descent = begun(model, w)
        assert step(descent, problem) and problem.passes == 2
        assert_allclose(descent.point.w, expected, atol=1e-7)


def test_the_tails_add_half_the_positive_second_derivative():
    rng = np.random.default_rng(0)
    x, w, gradient = rng.standard_normal((300, 2)), rng.standard_normal(9), np.empty(9)
    model = Perceptron(x, x[:, 0] > 0, hidden=2)
    _, score, matrix = model.packed.curvature
    plain, with_tails = (
        (score.call(job, w, gradient), np.tril(matrix))[1] for job in (PLAIN, WITH_TAILS)
    )
    (_, one), slopes = model.linearise(w)
    design, expected = np.insert(model.problem.x, 0, 1, axis=1), np.zeros((9, 9))
    for unit in (slice(0, 3), slice(3, 6)):
        pull = model.problem.weight * (one - model.problem.y) * slopes[:, unit.start]
        expected[unit, unit] = (
            design.T * np.maximum(-pull * np.tanh(design @ w[unit] / 2), 0) @ design
        )
    assert_allclose(with_tails - plain, np.tril(expected) / 2, atol=1e-12)


@pytest.mark.compiled
def test_an_optimum_on_the_faces_is_reached_quickly():
    x = np.random.default_rng(0).standard_normal((100, 8))
    x[:, 0] += np.sign(x[:, 0]) / 2
    model = Perceptron(x, x[:, 0] > 0, hidden=2)
    runs = [run_hrem_plus(model, seed=seed, budget=500) for seed in range(10)]
    best = min(run.value for run in runs)
    assert np.median([np.argmax(run.trace < best + 1e-6) or 500 for run in runs]) < 60


@pytest.mark.parametrize(("size", "descends"), [(3.49, True), (3.51, False)])
def test_a_saturated_start_is_left_at_once(size, descends):
    curved, w = Perceptron([[-1], [2]], [0.2, 0.9], hidden=3), np.linspace(-1, 2, 10)
    w *= size / np.sqrt(np.mean(activations(curved, w) ** 2))
    result = run_hrem_plus(curved, w, iterations=1)
    assert result.history[["phase", "passes"]][1].item() == (
        Phase.LOCAL if descends else Phase.SEARCH,
        2,
    )


@pytest.mark.parametrize(("inputs", "shrunk", "tries", "boldness"), [(2, 1, 0, 0), (16, 2, 9, 0.8)])
def test_a_fresh_network_is_scaled_to_the_data_and_centred(inputs, shrunk, tries, boldness):
    x = np.random.default_rng(0).standard_normal((8, inputs)) * 0.6 + np.linspace(3, -2, inputs)
    model = Perceptron(x, np.full(8, 0.5), hidden=2, bound=30)
    draw_network(model.packed.geometry, np.random.default_rng(1), tries, w := model.lower.copy())
    draws = np.random.default_rng(1).standard_normal(1 + 2 * (inputs + 2))
    spread, draws = math.exp(boldness * abs(draws[0])), draws[1:].reshape(2, -1)
    units, v = w[:-3].reshape(2, -1), w[-3:]
    scale = np.hypot(x.std(axis=0), x.mean(axis=0) / 30) * shrunk
    assert_allclose(units[:, 1:] * scale, 0.4 * spread * draws[:, 1:-1])
    assert_allclose(units[:, 0] + units[:, 1:] @ x.mean(axis=0), 0.15 * spread * draws[:, 0])
    assert_allclose(v, [-0.8 * draws[:, -1].sum(), *(1.6 * draws[:, -1])])


def test_a_fresh_network_is_in_the_box_whatever_the_data():
    model = Perceptron([[0, 1e-9, 50], [0, 2e-9, 51]], [0, 1], hidden=5, bound=0.1)
    rng, w = np.random.default_rng(0), model.lower.copy()
    for tries in range(20):
        draw_network(model.packed.geometry, rng, tries, w)
        assert np.abs(w).max() <= 0.1


@pytest.mark.parametrize(
    ("fall", "demand", "rival", "goes_on"),
    [(0.11, 0.12, 9, True), (0.10, 0.12, 9, False), (0.1, 0, 0.41, True), (0.1, 0, 0.39, False)],
)
def test_a_descent_is_given_up_when_too_slow(xor, fall, demand, rival, goes_on):
    descent = begun(xor, np.ones(9))[1]
    descent.lowest = descent.mark = 1.0
    descent.demand, descent.rival, descent.point.value = demand, rival, 1 - fall
    assert [descent.keeps_pace() for _ in range(10)] == [True] * 9 + [goes_on]

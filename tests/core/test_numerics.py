"""The small numerical routines that everything else rests on."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_expit

from hrem_core._jit import lane_math, vectors
from hrem_core._jit.decorators import KERNEL
from hrem_core._jit.lanes import lane_array
from hrem_core._jit.quadratic import minimise_in_box
from hrem_core._jit.views import lanes
from hrem_core.models.perceptron import logistic
from hrem_core.models.perceptron.network import in_blocks


@numba.njit(**KERNEL)
def elementary(signed, positive, out):
    for k in range(len(signed)):
        lanes(out)[0, k], lanes(out)[1, k] = lane_math.sigmoids(lanes(signed)[k])
        lanes(out)[2, k] = lane_math.log(lanes(positive)[k])
        lanes(out)[3, k] = lane_math.log_one_plus(lanes(positive)[k])


def test_elementary_functions_are_exact_over_their_whole_range():
    signed = np.r_[np.linspace(-3, 3, 400), np.linspace(-707, 707, 400)].reshape(-1, 8)
    positive = np.r_[np.linspace(0.01, 4, 400), np.logspace(-305, 3, 400)].reshape(-1, 8)
    out = np.empty((4, *signed.shape))
    elementary(signed, positive, out)
    exact = np.array([expit(signed), expit(-signed), np.log(positive), np.log1p(positive)])
    # Rounding an argument a moves exp(a) by |a| units in the last place.
    allowed = np.array([4 + abs(signed)] * 2 + [np.full(signed.shape, 4)] * 2) * 2.0**-52
    assert (abs(out - exact) <= allowed * abs(exact)).all()


def test_a_sigmoid_far_out_is_a_normal_number():
    out = np.empty((4, 1, 8))
    elementary(np.full((1, 8), 1e200), np.ones((1, 8)), out)
    assert_allclose(out[:2, 0, 0], [1, np.exp(-708)], rtol=1e-12)


def test_lanes_start_on_a_cache_line():
    assert {lane_array(n, 2).ctypes.data % 64 for n in range(1, 20)} == {0}


def test_each_loop_does_what_its_numpy_twin_does():
    x, y = np.array([1.0, -2.0, 3.0]), np.array([0.5, 4.0, 3.0])
    for name, given in (("fill_normal", ()), ("fill_uniform", (x, y))):
        outs = np.zeros((2, 3))
        for function, out in zip((name, f"_{name}"), outs, strict=True):
            getattr(vectors, function)(out, *given, np.random.default_rng(0))
        assert_array_equal(*outs)
    for first, inside in ((-2, False), (-1, True), (1, True), (2, False), (np.nan, False)):
        given = np.array([first, 0.0]), np.full(2, -1.0), np.full(2, 1.0)
        assert vectors.is_inside(*given) == vectors._is_inside(*given) == inside


minimise = numba.njit(**KERNEL)(
    lambda h, g, w, goal, space: minimise_in_box(h, g, w, 2.0, goal, space)
)


@pytest.mark.parametrize("rank", [6, 3])
def test_a_quadratic_is_minimised_over_the_weights_that_end_off_the_faces(rank):
    rng, held = np.random.default_rng(0), []
    for _ in range(40):
        root = rng.standard_normal((6, rank))
        hessian, gradient = root @ root.T, 3 * root @ rng.standard_normal(rank)
        w, goal = np.clip(rng.uniform(-3, 3, 6), -2, 2), np.empty(6)
        minimise(np.tril(hessian), gradient, w, goal, np.full((8, 6), np.nan))
        move, free = goal - w, np.abs(goal) < 2
        assert np.abs(goal).max() <= 2 and gradient @ move + move @ hessian @ move / 2 < 0
        assert_allclose((gradient + hessian @ move)[free], 0, atol=1e-5)
        held.append(6 - free.sum())
    assert min(held) <= 1 and max(held) >= 4


def test_with_no_curvature_it_heads_for_a_corner():
    goal = np.empty(3)
    minimise(np.zeros((3, 3)), np.array([1e-20, 0, -5]), np.ones(3), goal, np.empty((5, 3)))
    assert list(goal) == [-2, 1, 2]


@numba.njit(**KERNEL)
def line_search(design, counts, w, step, slope, curvature):
    reach, bend = logistic.measure(design, curvature, step)
    length = logistic.step_length(design, counts, w, step, slope, reach, bend)
    return reach, bend, length, logistic.loss(design, counts, w, step, 0.7)


def test_the_line_search_takes_the_longest_halving_that_is_sure_to_lower_the_loss():
    rng, lengths = np.random.default_rng(0), set()
    for _ in range(300):
        x, counts, w = rng.standard_normal((16, 1)), rng.random((2, 16)), rng.normal(0, 2, 2)
        a, design = w[0] + w[1] * x[:, 0], np.insert(x, 0, 1, axis=1)
        counts += rng.choice([0, 30]) * expit([-a, a])  # which puts w near the optimum
        gradient = design.T @ (counts[0] * expit(a) - counts[1] * expit(-a))
        step = -gradient * 10 ** rng.uniform(-3, 1)
        slope, moved, curvature = (
            gradient @ step,
            design @ step,
            counts.sum(0) * expit(a) * expit(-a),
        )
        blocks = in_blocks(x), counts.reshape(2, 2, 8)
        reach, bend, length, value = line_search(*blocks, w, step, slope, curvature.reshape(2, 8))

        def loss(t, a=a, moved=moved, counts=counts):
            return -counts[0] @ log_expit(-a - t * moved) - counts[1] @ log_expit(a + t * moved)

        assert_allclose([value, bend], [loss(0.7), curvature @ moved**2])
        assert abs(moved).max() <= reach <= 3 * abs(moved).max()
        assert loss(length) < loss(0)
        assert length == 1 or loss(2 * length) >= loss(0) + 0.02 * length * slope
        lengths.add(length)
    assert {1, 0.5, 0.25, 0.125} <= lengths

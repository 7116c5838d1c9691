"""The paper's errors that can be run, numbered as in docs/theory.md."""

import math

import numpy as np
import pytest

from hrem_core import Perceptron, Phase, run_em, run_hrem, run_solis_wets
from hrem_core.model.door import pack_model
from hrem_core.paper import solis_wets
from hrem_core.running.problem import Problem
from simulations.problems.catalogue import PERCEPTRONS
from simulations.problems.guarantee import guarantee


def test_1_a_large_step_raises_k():
    model, w = Perceptron([[0]], [0.5], 1, m_step="gradient", step=10), [0, 0, 1, 0]
    assert model.objective(w) == pytest.approx(0.1201, abs=5e-5)
    assert model.objective(model.em_step(w)) == pytest.approx(0.3497, abs=5e-5)
    assert run_em(model, w).stop == "em-failed"


def test_2_a_proposal_outside_the_box_does_not_start_the_run_again(plain):
    result = run_solis_wets(plain(), [1.0, 2.0], iterations=50, sigma=1e9)
    assert list(result.w) == [1, 2] and result.passes == 51


def test_3_the_reflected_point_would_leave_the_box(plain):
    # From the upper face, each step that stays inside is worse, and its reflection better.
    assert run_solis_wets(plain(lambda w: -w[0], size=1), [10.0], iterations=200).value == -10


def test_4_the_mean_of_the_proposals_moves_but_stays_within_one_width(plain):
    problem = Problem(pack_model(plain(lambda w: w.sum())), np.full(2, 10.0))
    walk = solis_wets.begin(problem, {"w": problem.first.w}, 3.0)
    points = solis_wets.loop.points(problem, walk, np.random.default_rng(0))
    assert 1 < max(np.abs(walk.b).max() for _ in zip(range(300), points, strict=False)) <= 20


def test_5_the_count_of_em_steps_needs_its_denominator(xor):
    result = run_hrem(xor, np.linspace(-1, 2, 9), iterations=300, epsilon=1e-4)
    fall, steps = result.trace[0], np.sum(result.history["phase"] == Phase.EM)
    assert 2 * math.floor(fall) + 3 < steps <= 2 * math.floor(fall / 1e-4) + 3


def test_6_a_stopped_run_is_only_within_epsilon_and_noisy_data_never_stop(xor):
    stopped = run_hrem(xor, PERCEPTRONS["xor"].witness * 0.8, epsilon=1e-4)
    assert stopped.stop == "epsilon" and 1e-6 < stopped.value < 1e-4
    valley = PERCEPTRONS["valley"]
    assert run_hrem(valley.model(), valley.witness, iterations=200).stop == "iterations"


def test_7_a_small_sigma_never_leaves_the_trap_that_the_fixed_one_leaves(plain):
    model = plain(lambda w: -1.0 if w[0] > 8 else w @ w, size=1)
    assert run_solis_wets(model, [0.0], iterations=2000).value == -1
    assert run_solis_wets(model, [0.0], iterations=2000, sigma=0.06).value == 0


@pytest.mark.compiled
def test_8_the_guarantee_is_far_below_the_measured_rate(xor):
    rng = np.random.default_rng(0)
    values = [run_hrem(xor, xor.packed.draw(rng), seed=rng).value for _ in range(100)]
    assert -140 < guarantee(PERCEPTRONS["xor"], 1e-3).log10_gamma < -120
    assert 0.6 < np.mean(np.array(values) <= 1e-3) < 0.95

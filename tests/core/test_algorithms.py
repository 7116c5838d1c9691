"""The algorithms against the paper's rules, written out here a second time from the proposals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hrem_core import (
    Perceptron,
    Phase,
    reference,
    run_em,
    run_em_restarts,
    run_hrem,
    run_hrem_plus,
    run_solis_wets,
)
from hrem_core.contract import Options


def scripted(plain, values, **more):
    """A model whose objective gives these values in turn, wherever it is asked."""
    values = iter(values)
    return plain(objective=lambda w: next(values), **more)


def rising(plain, first, then):
    """A model whose objective has one value around the start, and another beyond."""
    return plain(objective=lambda w: first if w[0] > 6 else then)


def phases(result):
    return "".join(Phase(phase).name[0] for phase in result.history["phase"][1:])


def test_solis_wets_is_the_papers(plain):
    model, rng = plain(size=3), np.random.default_rng(5)
    w, b, passes, cases = np.array([9.0, -8.0, 7.0]), np.zeros(3), 1, set()
    result = run_solis_wets(model, w, iterations=60, seed=5, sigma=2.0)
    for k in range(1, 61):
        xi = b + 2.0 * rng.standard_normal(3)
        inside = [np.abs(point).max() <= 10 for point in (w + xi, w - xi)]
        if inside[0] and model.objective(w + xi) < model.objective(w):
            w, b, cost, case = w + xi, 0.4 * xi + 0.2 * b, 1, "3.1"
        elif inside[1] and model.objective(w - xi) < model.objective(w):
            w, b, cost, case = w - xi, b - 0.4 * xi, sum(inside), "3.2"
        else:
            b, cost, case = 0.5 * b, max(sum(inside), 1), "3.3"
        passes += cost
        cases.add(case)
        assert (result.trace[k], result.history["passes"][k]) == (model.objective(w), passes)
    assert len(cases) == 3
    assert_array_equal(result.w, w)


def test_sigma_defaults_to_three_tenths_of_each_width(plain):
    seen, lower, upper = [], np.array([-1e3, -1.0, 4.0]), np.array([1e3, 1.0, 4.0])
    model = plain(objective=lambda w: seen.append(w) or 0.0, lower=lower, upper=upper)
    first = np.random.default_rng(0).standard_normal(3)
    for sigma, expected in ((None, [600, 0.6, 0]), (0.5, [0.5, 0.5, 0]), ([3, 1, 2], [3, 1, 0])):
        result = run_solis_wets(model, [0, 0, 4], iterations=1, sigma=sigma)
        assert_allclose(seen[-2], [0, 0, 4] + first * expected)
        assert_array_equal(result.w, [0, 0, 4])  # a tie is no gain


def test_a_nan_loses_and_nothing_outside_the_box_is_evaluated(plain):
    def objective(w):
        assert np.abs(w).max() <= 10
        return np.nan if w[0] < 1 else w @ w

    result = run_solis_wets(plain(objective), [9.0, 9.0], iterations=500)
    assert result.w[0] >= 1 and result.value < 5


def test_em_stops_when_it_falls_by_less_than_1e_13(plain):
    result = run_em(scripted(plain, [3e-12, 1e-12, 8e-13, 7.5e-13]), [8.0, 8.0])
    assert (result.stop, result.iterations, result.passes) == ("stalled", 3, 4)
    assert_array_equal(result.w, [1, 1])


@pytest.mark.parametrize(
    ("after", "stop"), [(1000 + 5e-7, "stalled"), (1000 + 2e-6, "em-failed"), (np.nan, "em-failed")]
)
def test_an_em_step_that_raises_k_is_not_taken(plain, after, stop):
    result = run_em(rising(plain, 1000.0, after), [8.0, 8.0])
    assert (result.stop, result.value, list(result.w)) == (stop, 1000, [8, 8])


def test_hrem_switches_by_the_papers_rules(plain):
    # em gains 1, then exactly epsilon', then less. The search gains 9%, 9% again, and then 11%.
    values = [10, 9, 8.5, 8.1, 7.37, 6.71, 5.97, 5.0, 4.9, 9, 9]
    settings = {"sigma": 0.01, "epsilon": 0.1, "epsilon_prime": 0.5, "gain": 0.1}
    result = run_hrem(scripted(plain, values), [1.0, 1.0], iterations=9, **settings)
    assert phases(result) == "EEESSSEES"
    assert list(result.trace) == [*values[:9], 4.9]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 1, 0.75, 0.4, 0.4], "ESSE"),  # a gain of exactly epsilon is not enough
        ([-10, -10, -10.9, -12.5, -12.5], "ESSE"),  # G |K2|, for a negative objective
    ],
)
def test_a_move_must_beat_both_epsilon_and_g_k2(plain, values, expected):
    settings = {"sigma": 0.01, "epsilon": 0.25, "gain": 0.1}
    assert phases(run_hrem(scripted(plain, values), [1, 1], iterations=4, **settings)) == expected


def test_each_search_phase_begins_with_no_bias(plain):
    seen, values = [], iter([9, 9, 1, 1, 0.5])
    model = plain(lambda w: seen.append(w) or next(values), lambda w: w)
    run_hrem(model, [0, 0], iterations=4, sigma=1.0)
    assert_allclose(seen[4] - seen[3], np.random.default_rng(0).standard_normal(4)[2:])


def test_the_reflected_point_is_not_tried_past_the_budget(plain):
    assert run_solis_wets(plain(), [0, 0], sigma=0.1, budget=4).passes == 4


def test_a_narrow_box_has_a_sigma_too(plain):
    model = plain(lower=np.zeros(2), upper=np.full(2, 0.5))
    assert all(
        run_solis_wets(model, [0.4, 0.4], iterations=50, sigma=s).value < 0.3
        for s in (0.1, [0.1, 0.1])
    )


def test_the_phases_keep_the_numbers_that_stored_studies_have():
    assert {phase.name: phase for phase in Phase} == {"START": 0, "EM": 1, "SEARCH": 2, "LOCAL": 3}


@pytest.mark.parametrize("run", [run_hrem, run_em_restarts])
def test_only_a_nonnegative_model_stops_at_epsilon(plain, run):
    result = run(plain(nonnegative=True), [4.0, 0.0], epsilon=1.0)
    assert (result.stop, list(result.trace)) == ("epsilon", [16, 4, 1, 0.25])
    assert run(plain(), [4.0, 0.0], epsilon=1.0, iterations=9).stop == "iterations"


def test_with_no_thresholds_a_step_that_gains_nothing_is_still_a_stall(plain):
    model = scripted(plain, [1e-300, 0, 0, 0, 0])
    assert phases(run_hrem(model, [1, 1], iterations=3, epsilon=0, epsilon_prime=0)) == "EES"


def test_restarts_keep_the_best_point_and_use_the_models_own_start(plain):
    model = scripted(plain, [5, 3, 3, 9, 4, 4, 2], start=lambda rng: np.array([7.0, 70.0]))
    result = run_em_restarts(model, [8, 8], iterations=6)
    assert (phases(result), list(result.trace)) == ("EESEES", [5, 3, 3, 3, 3, 3, 2])
    assert_array_equal(result.w, [7, 10])


@pytest.mark.parametrize(("start", "spread"), [("box", 20 / 12**0.5), ("small", 1.0)])
def test_restarts_are_drawn_as_asked(plain, start, spread):
    seen = []
    model = plain(lambda w: seen.append(w) or 1.0, lambda w: w, size=50)
    run_em_restarts(model, np.zeros(50), iterations=100, start=start)
    assert_allclose([np.mean(seen[2:]), np.std(seen[2:])], [0, spread], atol=0.1 * spread)


@pytest.mark.compiled
def test_hrem_escapes_the_trap_in_which_em_stays():
    valley = Perceptron([[-1], [1], [3]], [0.9, 0.1, 0.6], hidden=1)
    trapped = [-9.0, 4.0, 0.0, 1.0]
    assert_allclose(run_em(valley, trapped).value, 0.245503, atol=1e-5)
    assert run_hrem(valley, trapped, iterations=50_000).value < 0.0989329 + 1e-3


def test_a_fall_of_exactly_the_threshold_is_no_stall(plain):
    assert run_em(scripted(plain, [1e-13, 0.0, 0.0]), [8.0, 8.0]).iterations == 2
    result = run_em_restarts(scripted(plain, [2, 1, 1]), [8, 8], iterations=2, epsilon_prime=1)
    assert phases(result) == "EE"


def test_em_may_move_along_a_flat_direction(plain):
    assert list(run_em(plain(lambda w: 1.0), [8.0, 8.0]).w) == [4, 4]


@pytest.mark.parametrize(("rise", "stop"), [(0.9e-9, "stalled"), (1.5e-9, "em-failed")])
def test_a_rise_is_judged_on_the_objectives_own_scale(plain, rise, stop):
    assert run_em(rising(plain, 1e-6, 1e-6 * (1 + rise)), [8.0, 8.0]).stop == stop


def test_the_reference_candidate_is_these_algorithms(xor, plain):
    model, w = plain(nonnegative=True), np.array([3.0, 4.0])
    box, options = (model.lower, model.upper), Options(seed=4, iterations=70, sigma=2.0)
    given = {"seed": 4, "iterations": 70}
    for points, result in (
        (
            reference.solis_wets(model.objective, w, *box, options),
            run_solis_wets(model, w, sigma=2.0, **given),
        ),
        (
            reference.hrem(model.objective, model.em_step, w, *box, options),
            run_hrem(model, w, **given),
        ),
    ):
        assert [point @ point for point in points] == list(result.trace[1:])
    model.objective = lambda w: 1 + np.sin(5 * w).sum() / 3
    points = reference.plus.hrem(model.objective, model.em_step, w, *box, options)
    assert list(map(model.objective, points)) == list(run_hrem_plus(model, w, **given).trace[1:])
    assert reference.kl(xor.upper, xor.problem) == xor.objective(xor.upper)
    assert_array_equal(reference.em_step(xor.upper, xor.problem), xor.em_step(xor.upper))

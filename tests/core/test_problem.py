"""Users' models and users' algorithms, on the one problem that counts passes."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import hrem_core
from hrem_core import GaussianMixture, run, run_em, run_hrem_plus
from verification.isolation.loading import load

RUNS = [getattr(hrem_core, name) for name in hrem_core.__all__ if name.startswith("run_")]
BEST = 345.533262  # of the example


def test_a_users_em_pays_and_finds_what_ours_does(my_em):
    def own_em(problem, params, rng):
        while True:
            params, _ = problem.step(params)

    for budget in (1, 2, 30):
        theirs, ours = run(own_em, my_em, budget=budget), run_em(my_em, budget=budget)
        assert theirs.value == pytest.approx(ours.value, abs=1e-9) and theirs.passes == budget


def test_each_call_costs_one_pass_and_an_m_step_shares_its_posteriors(my_em):
    counts = []

    def spender(problem, params, rng):
        params = problem.step(params)[0]
        for call in (problem.objective, problem.posterior):
            counts.append(problem.passes)
            result = call(params)
        for call in (problem.m_step, problem.m_step, lambda _: problem.start(rng)):
            counts.append(problem.passes)
            call(result)

    assert (run(spender, my_em).passes, counts) == (6, [2, 3, 4, 4, 5])


def test_the_run_ends_even_if_the_algorithm_catches_errors_and_infeasible_points_never_count(my_em):
    def stubborn(problem, params, rng):
        while True:
            try:
                assert problem.objective(params | {"weights": np.full(3, 9.0)}) == np.inf
            except ValueError:
                continue

    result = run(stubborn, my_em, budget=20)
    assert (result.stop, result.passes) == ("budget", 20) and result.value > BEST


@pytest.mark.parametrize("built_in", [False, True])
def test_the_annealing_example_finds_the_best_fit(my_em, built_in):
    annealed = load(f"{Path(__file__).parents[2]}/examples/annealed.py:annealed")
    model = GaussianMixture(my_em.dataset()["x"], 3) if built_in else my_em
    assert run(annealed, model, settings={"beta": 0.8}, target=BEST + 1e-3).stop == "target"


@pytest.mark.parametrize("algorithm", RUNS)
def test_every_algorithm_keeps_a_named_models_constraints(my_em, algorithm):
    result = algorithm(my_em, budget=300)
    assert result.value == pytest.approx(my_em.objective(result.params, my_em.dataset()))
    assert (
        result.params["weights"].sum() == pytest.approx(1) and result.params["variances"].min() > 0
    )
    assert result.value > BEST - 1e-4


def test_a_bounded_needle_is_an_optimum_unless_the_model_says_otherwise(my_em):
    x = np.r_[my_em.dataset()["x"], 30, 30.001]
    my_em.dataset = lambda: {"x": x}
    needle = {"weights": [0.8, 0.18, 0.02], "means": [2, -12, 30], "variances": [9, 1, 1]}
    found = run_em(my_em, needle)
    assert found.stop == "stalled" and found.params["variances"][2] == pytest.approx(2.5e-7)
    my_em.degenerate = lambda params, data: params["variances"].min() < 0.01
    with pytest.warns(UserWarning, match="has no fit"):
        lost = run_em(my_em, needle)
    assert (lost.stop, lost.value) == ("degenerate", np.inf) and np.isnan(
        lost.params["means"]
    ).all()
    assert lost.collapsed["variances"].min() < 0.01
    assert run_hrem_plus(my_em, needle, budget=1000).params["variances"].min() > 0.01


@pytest.mark.parametrize("outlier", [[30.0], [30.1, 30.1, 30.1], [-30.0]])
@pytest.mark.parametrize(
    ("word", "to_variance", "from_variance"),
    [
        ("positive", np.square, np.sqrt),
        ("positive", np.reciprocal, np.reciprocal),
        ("real", np.exp, np.log),
    ],
)
def test_a_collapse_is_seen_in_any_form(my_em, outlier, word, to_variance, from_variance):
    def plain(p):
        return {"weights": p["a"], "means": p["b"], "variances": to_variance(p["c"])}

    def own(p):
        return {"a": p["weights"], "b": p["means"], "c": from_variance(np.array(p["variances"]))}

    x = np.r_[my_em.dataset()["x"], outlier] + 30 * (outlier[0] < 0)  # the last is exactly 0
    model = SimpleNamespace(
        constraints={"a": "simplex", "b": "real", "c": word},
        dataset=lambda: {"x": x},
        start=lambda rng, data: own(my_em.start(rng, data)),
        objective=lambda p, data: my_em.objective(plain(p), data),
        step=lambda p, data: own(my_em.m_step(my_em.posterior(plain(p), data), data)),
    )
    means = [np.median(x), x[0], x[-1]]
    start = own({"weights": [0.8, 0.18, 0.02], "means": means, "variances": [9.0, 1.0, 1.0]})
    assert run_em(model, start).stop == "degenerate"


def test_no_function_of_the_users_can_change_the_data(my_em):
    def centring(params, data):
        data["x"] -= data["x"].mean()
        return False

    usual, my_em.degenerate = run_em(my_em).params["means"], centring
    np.testing.assert_array_equal(run_em(my_em).params["means"], usual)


@pytest.mark.parametrize("algorithm", RUNS)
def test_no_algorithm_moves_a_fixed_entry_or_a_whole_number(algorithm):
    mask, goal = np.array([True, False, False]), np.array([0.2, 0.5, 0.3])

    def objective(p, data):
        assert p["count"].dtype.kind == "i" and p["count"] == 3 and p["shares"][0] == 0.2
        seen.append(p["shares"].sum())
        return 1 + ((p["shares"] - goal) ** 2).sum() + (p["rate"] - 2.5) ** 2

    seen, model = (
        [],
        SimpleNamespace(
            constraints={"shares": "simplex", "count": "positive", "rate": "positive"},
            fixed={"shares": mask},
            dataset=dict,
            start=lambda rng, data: {
                "shares": np.r_[0.2, 0.8 * rng.dirichlet([1, 1])],
                "count": 3,
                "rate": 1,  # whole only by the way that it is written
            },
            objective=objective,
            step=lambda p, data: (
                p | {"shares": (p["shares"] + goal) / 2, "rate": p["rate"] / 2 + 1.25}
            ),
        ),
    )
    result = algorithm(model, budget=200)
    assert len(seen) >= 0.8 * result.passes and np.allclose(seen, 1)
    assert result.value < 1.01 or algorithm is hrem_core.run_solis_wets


def test_the_door_tells_its_guesses_and_start_and_dataset_need_no_constraints(my_em):
    del my_em.constraints
    with pytest.warns(match="'weights' is a simplex, 'means' is real, 'variances' is positive"):
        assert hrem_core.run_em_restarts(my_em, budget=1000).value == pytest.approx(BEST)


def test_em_is_not_cut_to_the_search_region_and_data_may_be_frames_or_sparse():
    model = SimpleNamespace(
        constraints={"t": "real"},
        dataset=lambda: {"frame": pd.DataFrame({"x": [1e4]}), "unit": sparse.eye_array(1).tocsr()},
        start=lambda rng, data: {"t": rng.random()},
        objective=lambda p, data: (p["t"] - (data["unit"] @ data["frame"]["x"])[0]) ** 2,
        step=lambda p, data: {"t": p["t"] + 0.01 * (data["frame"]["x"][0] - p["t"])},
    )
    assert hrem_core.run_hrem(model, budget=3000).params["t"] == pytest.approx(1e4)


def test_a_start_that_breaks_a_constraint_is_refused_by_name(my_em):
    with pytest.raises(ValueError, match=r"'weights'.*sums to 3"):
        run_em(my_em, {"weights": np.ones(3), "means": np.zeros(3), "variances": np.ones(3)})

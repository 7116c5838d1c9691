"""The built-in mixtures and chains, against slow oracles, libraries and published values."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import datasets, mixture

from hrem_core import (
    GaussianMixture,
    HiddenMarkovModel,
    LatentClasses,
    PoissonMixture,
    run_em,
    run_hrem,
    run_hrem_plus,
    run_solis_wets,
)
from verification.oracles.families import textbook_objective, textbook_step

RNG = np.random.default_rng(0)
X = RNG.standard_normal((37, 3)) * [1, 5, 0.1] + RNG.integers(0, 3, (37, 1))
COUNTS, ANSWERS, WEIGHT = (
    RNG.poisson(4, (37, 2)),
    RNG.integers(0, 3, (37, 4)),
    RNG.integers(1, 5, 37),
)
KINDS = ("full", "tied", "diag", "spherical")
MODELS = {
    **{kind: lambda kind=kind: GaussianMixture(X, 3, kind, weight=WEIGHT) for kind in KINDS},
    "poisson": lambda: PoissonMixture(COUNTS, 3, weight=WEIGHT),
    "classes": lambda: LatentClasses(ANSWERS, 2),
    "gaussian chain": lambda: HiddenMarkovModel(X, 2, "gaussian", lengths=[30, 1, 6]),
    "poisson chain": lambda: HiddenMarkovModel(COUNTS, 3, "poisson"),
    "categorical chain": lambda: HiddenMarkovModel(ANSWERS, 2, "categorical", lengths=[7, 30]),
}
IRIS = datasets.load_iris().data


@pytest.mark.parametrize("name", MODELS)
def test_the_objective_and_the_step_are_the_textbooks(name):
    model = MODELS[name]()
    data = model.dataset()
    starts = [model.start(np.random.default_rng(seed), data) for seed in range(4)]
    # The oracle leaves out the constant terms.
    assert np.ptp([model.objective(p, data) - textbook_objective(p, data) for p in starts]) < 1e-9
    for params in starts:
        stepped, composed = model.step(params, data), model.m_step(model.posterior(params), data)
        for key, expected in textbook_step(params, data).items():
            assert_allclose(stepped[key], expected, 1e-8, 1e-12)
            if key != "transitions":  # a chain's posterior holds no pairs of states
                assert_allclose(composed[key], expected, 1e-8, 1e-12)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore:Best performing")
def test_a_step_is_scikit_learns(kind):
    model = GaussianMixture(X, 3, kind)
    params = model.start(np.random.default_rng(0), model.dataset())
    weights, means, spread = params.values()
    precisions = np.linalg.inv(spread) if kind in KINDS[:2] else 1 / spread
    given = {"weights_init": weights, "means_init": means, "precisions_init": precisions}
    theirs = mixture.GaussianMixture(3, covariance_type=kind, reg_covar=0, max_iter=1, **given).fit(
        X
    )
    ours = model.step(params, model.dataset()).values()
    for own, expected in zip(
        ours, (theirs.weights_, theirs.means_, theirs.covariances_), strict=True
    ):
        assert_allclose(own, expected, 1e-9)


@pytest.mark.compiled
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (1, 1e6)])
def test_the_best_sound_fit_of_iris_is_found_in_any_units(scale, shift):
    model = GaussianMixture(IRIS * scale + shift, 3)
    for seed in range(3):  # a needle on six rows would give 179.71
        result = run_hrem_plus(model, budget=2000, seed=seed)
        assert result.value - IRIS.size * np.log(scale) == pytest.approx(180.1855, abs=1e-3)
    assert model.posterior(result.params).shape == (150, 3)


@pytest.mark.compiled
@pytest.mark.parametrize("run", [run_em, run_hrem, run_hrem_plus, run_solis_wets])
def test_no_algorithm_keeps_a_point_on_the_way_to_a_collapse(run):
    model = GaussianMixture(np.r_[np.linspace(-2, 2, 30), 9.0], 2)
    doomed = {"weights": [0.9, 0.1], "means": [[0], [9]], "covariances": [[[1]], [[4]]]}
    for budget in (2, 4, 50, 300):
        result = run(model, doomed, budget=budget)
        assert result.stop == "degenerate" or not model.degenerate(result.params, model.dataset())
        assert result.stop == "degenerate" or result.value > 55


def test_a_missing_answer_drops_out_and_categories_may_be_text():
    table = pd.DataFrame({"a": ["yes", "no", "yes", None], "b": ["x", None, "y", "y"]})
    result = run_em(LatentClasses(table, 1))
    assert result.value == pytest.approx(-2 * (2 * np.log(2 / 3) + np.log(1 / 3)))


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (
            lambda: GaussianMixture(pd.DataFrame({"a": X[:, 0], "b": 1.0}), 2),
            "'b'.*constant|constant.*'b'|'b'.*same",
        ),
        (lambda: GaussianMixture(pd.DataFrame({"a": X[:, 0], "b": 2 * X[:, 0]}), 2), "'b'"),
        (lambda: GaussianMixture(pd.DataFrame({"a": X[:, 0], "b": "text"}), 2), "'b'"),
        (lambda: GaussianMixture([0, 1, 1, 0], 3), "distinct"),
        (lambda: GaussianMixture(X, 65), "64"),
        (lambda: GaussianMixture(X, 2, "ful"), "did you mean 'full'"),
        (lambda: PoissonMixture([1, -2, 3], 2), "count"),
        (lambda: PoissonMixture([1, 2.5, 3], 2), "count"),
        (lambda: HiddenMarkovModel(COUNTS, 2, "poisson", lengths=[30]), "lengths"),
    ],
)
def test_unusable_data_are_refused_with_their_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize("emission", ["gaussian", "poisson"])
def test_a_gap_in_a_chain_is_summed_over(emission):
    x = np.array([np.nan, 1, 7, np.nan, np.nan, 9, 0, 2, np.nan, 8, 1, 12])
    model = HiddenMarkovModel(x, 2, emission, lengths=[7, 5], weight=[2, 1])
    params = model.start(np.random.default_rng(0))
    if emission == "poisson":
        density = stats.poisson.pmf(x[:, None], params["rates"][:, 0])
    else:
        sd = np.sqrt(params["covariances"].ravel())
        density = stats.norm.pdf(x[:, None], params["means"][:, 0], sd)
    density[np.isnan(x)] = 1
    value, pairs, shares = 0.0, np.zeros((2, 2)), []
    for rows, weight in (np.arange(7), 2), (np.arange(7, 12), 1):
        paths = np.array(list(itertools.product(range(2), repeat=len(rows))))
        chances = params["start"][paths[:, 0]] * density[rows, paths].prod(axis=1)
        chances *= params["transitions"][paths[:, :-1], paths[:, 1:]].prod(axis=1)
        value -= weight * np.log(chances.sum())
        chances /= chances.sum()
        np.add.at(pairs, (paths[:, :-1], paths[:, 1:]), weight * chances[:, None])
        shares += list(chances @ paths)
    assert model.objective(params) == pytest.approx(value) and model.observations == 12
    assert_allclose(model.posterior(params)[:, 1], shares, atol=1e-12)
    mass = np.repeat([2, 1], [7, 5]) * shares * ~np.isnan(x)
    for stepped in model.step(params), model.m_step(model.posterior(params)):
        assert_allclose(stepped["transitions"], pairs / pairs.sum(axis=1, keepdims=True))
        mean = stepped["rates" if emission == "poisson" else "means"][1, 0]
        assert mean == pytest.approx(mass @ np.nan_to_num(x) / mass.sum())


@pytest.mark.parametrize("name", MODELS)
def test_posterior_takes_new_rows_as_an_array(name):
    model = MODELS[name]()
    params = model.start(np.random.default_rng(0))
    rows = model.dataset().get("lengths", [1])[0]
    new = model.dataset()["x"][:rows]
    assert_allclose(model.posterior(params, new), model.posterior(params)[:rows])


def test_posterior_matches_a_dataframes_columns_and_answers_by_name():
    table = pd.DataFrame({"a": ["yes", "no", "yes", None], "b": ["x", None, "y", "y"]})
    model = LatentClasses(table, 2)
    params = model.start(np.random.default_rng(0))
    new = table.iloc[[3, 2]].assign(other=0)[["other", "b", "a"]]
    assert_allclose(model.posterior(params, new), model.posterior(params)[[3, 2]])
    assert_allclose(model.posterior(params, [[None, None]])[0], params["weights"])
    for wrong, cause in (table[["a"]], "no column 'b'"), ([["si", "x"]], "'si'"), (["x"], "shape"):
        with pytest.raises(ValueError, match=cause):
            model.posterior(params, wrong)

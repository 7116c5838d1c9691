"""hrem-plus: the guarantee, the honesty of its count, and that it is quick."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import kstest

from hrem_core import Perceptron, Phase, run_em, run_em_restarts, run_hrem_plus
from hrem_core.methods import scoring
from hrem_core.model.door import pack_model
from simulations.problems.catalogue import PERCEPTRONS


def passes(run, model, target, runs, start="box"):
    rngs = [np.random.default_rng(seed) for seed in range(runs)]
    return [
        run(
            model, pack_model(model).draw(rng, start), seed=rng, budget=10_000, target=target
        ).passes
        for rng in rngs
    ]


@pytest.mark.compiled
@pytest.mark.parametrize("name", PERCEPTRONS)
def test_every_catalogue_problem_is_solved(name):
    problem = PERCEPTRONS[name]
    assert max(passes(run_hrem_plus, problem.model(), problem.lower_bound + 1e-6, 100)) < 2000


@pytest.mark.compiled
@pytest.mark.parametrize(("start", "limit"), [("small", 19), ("box", 20)])
def test_the_catalogue_takes_few_passes(start, limit):
    means = [
        np.mean(passes(run_hrem_plus, p.model(), p.lower_bound + 1e-6, 100, start))
        for p in PERCEPTRONS.values()
    ]
    assert np.exp(np.mean(np.log(means))) < limit


@pytest.mark.compiled
@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e3, 0), (5, 8)])
def test_the_inputs_units_do_not_matter(xor, scale, shift):
    model = Perceptron(xor.problem.x * scale + shift, xor.problem.y)
    assert np.mean(passes(run_hrem_plus, model, 1e-3, 50)) < 30


def test_every_twentieth_proposal_is_uniform_whatever_came_before(plain):
    seen = []
    model = plain(lambda w: seen.append(w) or w @ w, start=lambda rng: np.ones(2))
    result = run_hrem_plus(model, [1.0, 1.0], iterations=6000)
    assert (result.history["phase"][20::20] == Phase.SEARCH).all()
    for coordinate in np.transpose(seen[20::20]):
        assert kstest(coordinate, "uniform", (-10, 20)).pvalue > 1e-6


def test_a_probe_finds_what_no_descent_leads_to(plain):
    model = plain(lambda w: -1.0 if w.min() > 6 else w @ w, start=lambda rng: np.ones(2))
    assert run_hrem_plus(model, [1.0, 1.0], iterations=20_000, target=-1).stop == "target"


def test_a_slow_em_is_accelerated(plain):
    model = plain(em_step=lambda w: w * [0.999, 0.9])
    slow, quick = (run(model, [9.0, 9.0], target=1e-6).passes for run in (run_em, run_hrem_plus))
    assert quick < slow / 20


@pytest.mark.compiled
def test_accelerated_em_beats_restarts_without_curvature(xor, plain):
    model = plain(xor.objective, xor.em_step, size=9)
    restarts, plus = (sum(passes(run, model, 1e-6, 40)) for run in (run_em_restarts, run_hrem_plus))
    assert plus < restarts / 2


def test_em_is_never_asked_to_step_from_a_point_with_no_value(plain):
    def em_step(w):
        assert w[0] >= 0
        return w / 2

    model = plain(lambda w: w @ w if w[0] >= 0 else np.nan, em_step)
    assert run_hrem_plus(model, [9.0, 9.0], iterations=300).value < 1e-6


def test_a_perceptron_too_wide_for_curvature_uses_em(xor, monkeypatch):
    w = np.linspace(-1, 2, 9)
    monkeypatch.setattr(scoring, "MOST_WEIGHTS", 9)
    assert set(run_hrem_plus(xor, w, iterations=3).history["phase"][1:]) == {Phase.LOCAL}
    monkeypatch.setattr(scoring, "MOST_WEIGHTS", 8)
    assert_allclose(run_hrem_plus(xor, w, iterations=1).w, xor.em_step(w))


def test_it_stops_below_epsilon(xor):
    result = run_hrem_plus(xor, np.linspace(-1, 2, 9), epsilon=1e-4)
    assert result.stop == "epsilon" and result.trace[-1] < 1e-4 <= result.trace[-2]
    at_epsilon = run_hrem_plus(xor, np.linspace(-1, 2, 9), epsilon=result.value, epsilon_prime=1)
    assert at_epsilon.iterations > result.iterations

"""hrem-plus's move on all components at once."""

import numpy as np
import pytest

from hrem_core import GaussianMixture, HiddenMarkovModel, PoissonMixture, run_em, run_hrem_plus
from hrem_core.methods import hops
from hrem_core.methods.hops import Hops
from hrem_core.methods.regroup import reweighted
from hrem_core.model.door import pack_model

K = 12
LABELS = np.repeat(np.tile(np.arange(K), 4), 10)
X = np.random.default_rng(0).normal(8.0 * LABELS)
# Three groups hold two components each, and three pairs of groups share one.
TRAP = np.array([0, 2, 4, 6, 6, 7, 7, 8, 8, 9, 10, 11])[LABELS]
TRAP = np.eye(K)[np.where(LABELS < 3, TRAP + (X > 8 * LABELS), TRAP)] + 1e-9
TRUTH = np.eye(K)[LABELS] + 1e-9


@pytest.fixture
def twelve(my_em):
    my_em.dataset = lambda: {"x": X}
    my_em.start = lambda rng, data: my_em.m_step(TRAP / TRAP.sum(axis=1, keepdims=True), data)
    return my_em


def gain(model, trap, truth, monkeypatch):
    """The passes from the trap to the truth with the moves on pairs only, over those with all."""
    given = {"budget": 600, "target": run_em(model, truth).value + 0.5}
    regrouping = [run_hrem_plus(model, trap, seed=seed, **given) for seed in range(10)]
    assert {run.stop for run in regrouping} == {"target"}
    monkeypatch.setattr(hops, "MANY", K + 1)
    others = [run_hrem_plus(model, trap, seed=seed, **given) for seed in range(10)]
    return sum(run.passes for run in others) / sum(run.passes for run in regrouping)


@pytest.mark.compiled
@pytest.mark.parametrize("kind", [GaussianMixture, HiddenMarkovModel, PoissonMixture])
def test_it_mends_several_pairs_at_once(kind, monkeypatch):
    model = kind(np.round((10 + X / 2) ** 2) if kind is PoissonMixture else X, K)
    assert gain(model, model.m_step(TRAP), model.m_step(TRUTH), monkeypatch) > 2


def test_a_users_functions_get_it_too(twelve, monkeypatch):
    assert gain(twelve, None, twelve.m_step(TRUTH, {"x": X}), monkeypatch) > 2


def test_wider_passes_are_charged_by_their_width(twelve):
    posterior, widths = twelve.posterior, []

    def watched(params, data):
        widths.append(len(params["means"]))
        return posterior(params, data)

    twelve.posterior = watched
    model, rng = pack_model(twelve), np.random.default_rng(0)
    hop = Hops(model, w := model.draw(rng), w.copy(), rng)
    widths.clear()
    assert hop.draw() == hops.CANDIDATES + sum(-(-width // K) for width in widths)
    assert widths[:2] == [K, 2 * K]


@pytest.mark.parametrize("fit", [lambda s: s[:, :K], lambda s: s.reshape(len(X), K)])
def test_functions_for_one_number_of_components_keep_the_other_moves(twelve, fit):
    m_step, truth = twelve.m_step, twelve.m_step(TRUTH, {"x": X})
    twelve.m_step = lambda shares, data: m_step(fit(shares), data)
    target = run_em(twelve, truth).value + 0.5
    assert run_hrem_plus(twelve, budget=5000, target=target).stop == "target"


@pytest.mark.compiled
def test_a_flat_first_start_does_not_hold_it_up():
    model = GaussianMixture(X, K)
    given = {"budget": 100, "target": run_em(model, model.m_step(TRUTH)).value + 0.5}
    for seed in range(10):
        flat = model.start(np.random.default_rng(seed), kind="random")
        assert run_hrem_plus(model, flat, seed=seed, **given).stop == "target"


@pytest.mark.compiled
def test_a_plain_descent_is_finished_where_every_move_breaks_down(monkeypatch):
    for name in ("move", "_regroup_afresh"):
        monkeypatch.setattr(Hops, name, lambda hop: hop.w.fill(np.nan) or 0.0)
    model = GaussianMixture(X, K)
    result = run_hrem_plus(model, budget=1000)
    assert result.value - run_em(model, result.params).value < 1e-3


@pytest.mark.compiled
def test_a_start_that_is_an_optimum_is_never_lost(monkeypatch):
    monkeypatch.setattr(hops, "regrouped", lambda shares, refit, rng: TRAP)
    best = run_em(model := GaussianMixture(X, K), model.m_step(TRUTH))
    assert run_hrem_plus(model, best.params, budget=100).value <= best.value


def test_random_weights_leave_the_rows_summing_to_one_and_move_the_fit(twelve):
    data = {"x": X}

    def refit(shares):
        assert shares.sum() == pytest.approx(len(X))
        return twelve.posterior(twelve.m_step(shares, data), data)

    moved = reweighted(TRAP, refit, np.random.default_rng(0))
    assert moved.sum(axis=1) == pytest.approx(1)
    assert np.abs(moved - refit(TRAP)).max() > 0.01

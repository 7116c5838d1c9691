"""squarem and anderson, as one descent and inside the algorithms that restart."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from hrem_core import (
    HiddenMarkovModel,
    PoissonMixture,
    run_anderson,
    run_em,
    run_em_restarts,
    run_hrem_plus,
    run_short_runs,
    run_squarem,
)
from hrem_core.errors import InputError
from hrem_core.model.door import pack_model

DAYS = [162, 267, 271, 185, 111, 61, 27, 8, 3, 1]  # with 0 to 9 deaths (Hasselblad, 1969)
R_SQUAREM = 82.49  # its mean number of EM steps from the same starts, with tol = 1e-8
each = pytest.mark.parametrize("run", [run_squarem, run_anderson])


@pytest.mark.compiled
@pytest.mark.parametrize(("run", "most"), [(run_squarem, R_SQUAREM), (run_anderson, R_SQUAREM / 2)])
def test_two_poissons_take_no_more_steps_than_in_r(run, most):
    model = PoissonMixture(np.arange(10), 2, weight=DAYS)
    starts = np.random.default_rng(0).uniform(0, [1, 6, 6], (100, 3))
    runs = [run(model, {"weights": [p, 1 - p], "rates": [[a], [b]]}) for p, a, b in starts]
    assert_allclose([result.value for result in runs], 1989.94586, atol=1e-5)
    assert np.mean([result.passes for result in runs]) <= most


@each
def test_a_slow_em_is_accelerated_whatever_the_units(plain, run):
    def passes(run, unit):
        box = {"lower": -9 * unit, "upper": 9 * unit}
        model = plain(lambda w: np.sum((w / unit) ** 2), lambda w: w * [0.999, 0.9], **box)
        return run(model, 5 * unit, target=1e-6).passes

    assert passes(run, 2.0 ** np.array([-10, 10])) == passes(run, np.ones(2))
    assert passes(run, np.ones(2)) < passes(run_em, np.ones(2)) / 20


@each
def test_no_point_that_is_evaluated_breaks_a_constraint(my_em, run):
    objective, complaints = my_em.objective, set()
    space = pack_model(my_em).space

    def watched(params, data):
        complaints.add(space.complaint(space.pack(params)))
        return objective(params, data)

    my_em.objective = watched
    stops = {run(my_em, seed=seed).stop for seed in range(10)}
    assert complaints == {""} and "stalled" in stops


@pytest.mark.parametrize("run", [run_em_restarts, run_short_runs])
@pytest.mark.parametrize("accelerate", ["anderson", "squarem"])
def test_the_algorithms_that_restart_can_be_accelerated(plain, my_em, run, accelerate):
    model = plain(em_step=lambda w: w * [0.999, 0.9])
    slow, quick = (run(model, [9, 9], target=1e-4, accelerate=a) for a in (None, accelerate))
    assert quick.stop == "target" and quick.passes < slow.passes / 10
    best = run_em_restarts(my_em, budget=1000).value
    assert run(my_em, budget=1000, accelerate=accelerate).value == pytest.approx(best)
    with pytest.raises(InputError, match="anderson"):
        run(model, accelerate="andersen")


@pytest.mark.parametrize(("run", "name"), [(run_anderson, "anderson"), (run_squarem, "squarem")])
def test_the_first_of_the_restarts_is_the_accelerators_own_descent(plain, run, name):
    model, given = plain(em_step=lambda w: w * [0.999, 0.9]), {"w0": [9, 9], "iterations": 5}
    assert_allclose(run_em_restarts(model, accelerate=name, **given).w, run(model, **given).w)


def test_compiled_models_and_users_cut_a_leap_back_alike():
    rng = np.random.default_rng(0)
    model = HiddenMarkovModel(rng.poisson(3, 40), 3, "poisson").packed
    for spread in (0.01, 1.0):
        anchor = model.draw(rng)
        leap = anchor + spread * rng.standard_normal(anchor.size)
        twin = leap.copy()
        assert model.kernels.make_feasible(leap, anchor) and model.make_feasible(twin, anchor)
        assert_allclose(leap, twin, rtol=1e-13)
        assert not model.complaint(leap)
    leap[-1] = np.nan
    assert not model.kernels.make_feasible(leap, anchor)


@pytest.mark.compiled
@pytest.mark.parametrize(
    "run", [run_anderson, run_hrem_plus, partial(run_em_restarts, accelerate="anderson")]
)
def test_a_compiled_run_is_the_interpreted_one(run, monkeypatch):
    model = PoissonMixture(np.arange(10), 3, weight=DAYS)
    compiled = run(model, budget=400)
    monkeypatch.setattr("hrem_core.running.driver.is_compilable", lambda memory: False)
    interpreted = run(model, budget=400)
    assert (compiled.passes, compiled.value) == (interpreted.passes, interpreted.value)
    assert_array_equal(compiled.history["value"], interpreted.history["value"])

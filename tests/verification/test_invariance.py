"""A verdict and a best fit depend on the mathematics: not on a name, an order, a form or a unit."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import hrem_core
from hrem_core.model.data import with_floats
from verification.checks import MODEL_CHECKS
from verification.isolation.models import read_model
from zoo.subjects import CORRECT, FAULTS

PREMISES = [info.id for info in MODEL_CHECKS if info.level == "premise"]
# A ready strategy is a declaration of the family, and a disguise takes that away.
FAULTY = [name for name, fault in FAULTS.items() if fault.check in PREMISES]
# Another scale would turn these into other faults, or into none.
FAULTY = [name for name in FAULTY if not name.startswith("likelihood-is")]
NAMES = ["sd", "sigma", "weights", "means", "variances", "prob", "w", "start", "s", "a b"]
RUNS = [getattr(hrem_core, name) for name in hrem_core.__all__ if name.startswith("run_")]

disguises = st.builds(
    SimpleNamespace,
    names=st.permutations(NAMES),
    order=st.randoms(use_true_random=False),
    power=st.sampled_from([0.5, -1.0, 1.0]),  # a variance becomes a deviation, or a precision
    unit=st.sampled_from([1e-4, 1.0, 3e3]),
    scale=st.sampled_from([1e-5, 1.0, 7e4]),
)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def disguised(model, how):
    """The same mathematics, as someone else might have written it down."""
    keys = list(model.constraints)
    how.order.shuffle(keys)
    names = dict(zip(keys, how.names, strict=False))

    def changed(key, value, is_undone):
        word = model.constraints[key].name
        if isinstance(value, list) and word == "simplex":
            return value
        value = np.asarray(value)
        if word == "positive" and np.all(value >= 0):
            if is_undone:
                return value ** (1 / how.power) / how.unit**2
            return (value * how.unit**2) ** how.power
        factor = {"real": how.unit, "nonnegative": how.unit, "covariance": how.unit**2}.get(word)
        if value.dtype.kind != "f" or factor is None:
            return value
        return value / factor if is_undone else value * factor

    def out(params):
        if not isinstance(params, dict) or params.keys() != names.keys():
            return params
        return {names[key]: changed(key, params[key], False) for key in keys}

    def back(params):
        return {
            key: changed(key, params[names[key]], True)[()]
            if not isinstance(params[names[key]], list)
            else params[names[key]]
            for key in model.constraints
        }

    def data_out(data):
        return with_floats(dict(data), lambda array: array * how.unit)

    def data_back(data):
        return with_floats(data, lambda array: array / how.unit)

    def wrapped(name, result):
        own = model.functions[name]
        return lambda params, data, *more: result(own(back(params), data_back(data), *more))

    results = {
        "step": out,
        "simulate": data_out,
        "fit": lambda pair: (out(pair[0]), how.scale * pair[1]),
        **dict.fromkeys(["objective", "penalty"], lambda value: how.scale * value),
        **dict.fromkeys(["feasible", "degenerate"], bool),
    }
    parts = {name: wrapped(name, results[name]) for name in results if name in model.functions}
    if not any(constraint.is_guess for constraint in model.constraints.values()):
        parts["constraints"] = {names[key]: model.constraints[key].name for key in keys}
    if model.cases is not None:
        parts["cases"] = model.cases.map(lambda case: (out(case[0]), data_out(case[1])))
    if not model.start_is_guess:
        parts["dataset"] = lambda: data_out(model.data)
        parts["start"] = lambda rng, data: out(model.functions["start"](rng, data_back(data)))
    return read_model(
        SimpleNamespace(
            **parts,
            fixed={names[key]: mask for key, mask in model.fixed.items()},
            collapse_errors=model.collapse_errors,
            slack=how.scale * model.slack,
            stochastic=model.stochastic,
            likelihood=model.likelihood and how.scale == 1,
        )
    )


@seeded(12)
@given(name=st.sampled_from(list(CORRECT)), how=disguises)
def test_a_sound_model_passes_in_any_disguise(opened, judged, name, how):
    verdicts = judged(disguised(opened(CORRECT[name]), how), PREMISES, effort=0.1)
    assert {v["status"] for v in verdicts.values()} <= {"passed", "skipped"}, verdicts


@seeded(40)
@given(name=st.sampled_from(FAULTY), how=disguises)
def test_a_fault_is_caught_in_any_disguise(opened, judged, name, how):
    [verdict] = judged(disguised(opened(FAULTS[name]), how), [FAULTS[name].check]).values()
    assert verdict["status"] == "failed", verdict


@seeded(12)
@given(name=st.sampled_from(list(CORRECT)), how=disguises)
def test_the_best_fit_is_the_same_in_any_disguise(opened, name, how):
    model = opened(CORRECT[name])
    if model.start_is_guess:  # the door's own starts differ, so both get those of the first
        model = replace(model, start_is_guess=False, cases=None)
    if not model.stochastic:
        plain, other = (
            hrem_core.run_em_restarts(m, budget=600) for m in (model, disguised(model, how))
        )
        assert other.value / how.scale == pytest.approx(plain.value, rel=1e-4)


@pytest.mark.parametrize("name", CORRECT)
def test_every_algorithm_completes_on_every_sound_model(opened, name):
    model = opened(CORRECT[name])
    if model.stochastic:
        with pytest.raises(ValueError, match="cannot be studied"):
            hrem_core.run_em(model)
        return
    results = {run.__name__: run(model, budget=60) for run in RUNS}
    for name, result in results.items():
        assert result.stop != "em-failed", name
        assert np.isfinite(result.value) or result.stop == "degenerate", name
    assert any(np.isfinite(result.value) for result in results.values())


@seeded(4)
@given(how=disguises)
def test_a_bounded_optimum_is_never_set_aside(opened, how):
    best = hrem_core.run_em_restarts(disguised(opened(CORRECT["tight"]), how), budget=3000)
    assert best.value / how.scale == pytest.approx(258.514, abs=1e-3)

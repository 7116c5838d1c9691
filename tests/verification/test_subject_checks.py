"""The rules of judgement, on subjects small enough to follow by hand."""

from itertools import count
from pkgutil import resolve_name
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import strategies as st

from hrem_core.errors import InputError
from verification import strategies
from verification.checks.model.subject import Subject
from verification.engine import exact_json
from verification.engine.trial import Trial
from verification.isolation.models import read_model

START = {"t": np.array([2.0])}


def twice(params):
    """Two cases. With only one, its start would be varied."""
    return st.sampled_from([(params, {"n": 0}), (params, {"n": 1})])


def toy(**parts):
    """By default a correct subject, whose step halves the distance to 3."""
    defaults = {
        "cases": lambda: twice(START),
        "step": lambda p, d: {"t": (p["t"] + 3) / 2},
        "objective": lambda p, d: ((p["t"] - 3) ** 2).sum(),
        "feasible": lambda p, d: True,
    }
    return SimpleNamespace(**defaults | parts)


def trial(name, subject):
    check = resolve_name(f"verification.checks.model.{name}:CHECK")
    return Trial(check, Subject(read_model(subject)), lambda **_: None)


def verdict(name, **parts):
    return trial(name, toy(**parts)).search({}, "0", 0.1)


def raising(error):
    def function(params, data):
        raise error

    return function


@pytest.mark.parametrize("name", ["monotone", "valid", "repeatable", "settled"])
def test_every_check_passes_a_sound_step_and_fails_a_nan(name):
    assert verdict(name)["status"] == "passed"
    # This `degenerate` is true of a NaN, which must not pass for a collapse.
    nan = {"step": lambda p, d: {"t": p["t"] * np.nan}, "degenerate": lambda p, d: not p["t"] > 0}
    assert "NaN" in verdict(name, **nan)["message"]


@pytest.mark.parametrize("level", [1e-8, 1.0, -1e6])
@pytest.mark.parametrize(("share", "status"), [(0.9e-9, "passed"), (1.1e-9, "failed")])
def test_a_rise_counts_above_its_threshold(level, share, status):
    parts = {
        "step": lambda p, d: {"t": p["t"] + 1},
        "objective": lambda p, d: level + p["t"][0] * share * abs(level),
    }
    assert verdict("monotone", **parts)["status"] == status


def test_a_step_that_goes_to_a_bound_against_the_slope_is_caught():
    parts = {
        "constraints": {"a": (0, 1), "t": "real"},
        "cases": lambda: twice({"a": 0.1, "t": 30.0}),
        "step": lambda p, d: {"a": 1.0, "t": (p["t"] + 3) / 2},
    }
    for best, status in (0.9, "failed"), (1.1, "passed"):
        parts["objective"] = lambda p, d, best=best: (p["a"] - best) ** 2 + (p["t"] - 3) ** 2
        assert verdict("settled", **parts)["status"] == status


def test_a_logarithm_that_falls_without_bound_is_a_collapse():
    parts = {
        "constraints": {"t": "real"},
        "step": lambda p, d: {"t": np.where(p["t"] > 0, [-70.0], -np.inf)},
        "objective": lambda p, d: np.log(np.exp(p["t"][0])),
    }
    assert "collapsed" in verdict("valid", **parts)["message"]


def test_a_step_far_across_a_bound_is_a_fault_and_no_collapse():
    parts = {
        "constraints": {"t": "positive"},
        "step": lambda p, d: {"t": -p["t"]},
        "objective": lambda p, d: np.log(p["t"][0]),
        "degenerate": lambda p, d: p["t"][0] < 1e-6,
    }
    assert verdict("valid", **parts)["status"] == "failed"


def test_a_parameter_that_feasible_ties_must_be_updated_too():
    parts = {
        "constraints": {"t": "real", "u": "real"},
        "cases": lambda: twice(START | {"u": np.array([0.6, 0.8])}),
        "step": lambda p, d: {"t": (p["t"] + 3) / 2, "u": p["u"]},
        "objective": lambda p, d: (p["t"][0] - 3) ** 2 - p["u"][0],
        "feasible": lambda p, d: abs(p["u"] @ p["u"] - 1) < 1e-9,
    }
    assert "never changes 'u'" in verdict("updates", **parts)["message"]


def test_a_late_rise_is_found():
    result = verdict("monotone", step=lambda p, d: {"t": p["t"] + 0.05})
    assert result["message"].startswith("step 21 raised")
    assert "cannot tell which" in result["message"]


@pytest.mark.parametrize("name", ["monotone", "settled"])
def test_the_penalty_is_added(name):
    step = {"step": lambda p, d: {"t": np.array([1.5])}}
    assert verdict(name, **step)["status"] == "failed"
    assert verdict(name, **step, penalty=lambda p, d: p["t"][0] ** 2)["status"] == "passed"


@pytest.mark.parametrize(
    "parts",
    [
        {"degenerate": lambda p, d: True},
        {"degenerate": lambda p, d: p["t"] > 5, "step": lambda p, d: {"t": p["t"] + 9}},
        {"collapse_errors": (np.linalg.LinAlgError,), "step": raising(np.linalg.LinAlgError)},
        {"step": lambda p, d: {"t": p["t"] * 0}, "objective": lambda p, d: np.log(p["t"][0])},
    ],
)
def test_collapses_are_counted_and_leave_no_verdict(parts):
    result = verdict("monotone", **parts)
    assert (result["status"], result["not_judged"]) == ("inconclusive", {"the fit collapsed": 2})


def test_an_identity_matrix_that_turns_singular_has_collapsed():
    parts = {
        "cases": lambda: twice({"s": np.eye(2)}),
        "step": lambda p, d: {"s": np.ones((2, 2))},
        "objective": lambda p, d: np.linalg.slogdet(p["s"])[1],
    }
    assert verdict("valid", **parts)["not_judged"] == {"the fit collapsed": 2}


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"step": raising(KeyError("oops"))}, "step raised KeyError"),
        ({"step": lambda p, d: None}, "step returned None"),
        ({"step": lambda p, d: {**p, "u": 1}}, "the names ['t', 'u']"),
        ({"step": lambda p, d: {"t": np.zeros(2)}}, "wrong shape"),
        ({"feasible": lambda p, d: p["t"] < 2.7}, "step 2 left the feasible set"),
        ({"objective": lambda p, d: np.nan}, "the objective is nan at the start"),
    ],
)
def test_invalid_results_fail_with_their_cause(parts, cause):
    result = verdict("valid", **parts)
    assert result["status"] == "failed"
    assert cause in result["message"]


def test_an_objective_that_wavers_is_not_repeatable():
    calls = count()
    result = verdict("repeatable", objective=lambda p, d: 1e-10 * next(calls))
    assert "objective gave another value" in result["message"]


STILL = {"step": lambda p, d: p}


@pytest.mark.parametrize(
    ("parts", "status"),
    [
        ({"step": lambda p, d: {"t": (p["t"] + 2.99) / 2}}, "failed"),
        ({**STILL}, "failed"),
        ({**STILL, "feasible": None}, "failed"),
        ({**STILL, "fixed": ["t"]}, "inconclusive"),
        ({**STILL, "feasible": lambda p, d: np.isclose(p["t"], 2)}, "inconclusive"),
        ({**STILL, "feasible": lambda p, d: p["t"] <= 2}, "passed"),  # a boundary
        ({**STILL, "objective": lambda p, d: -((p["t"][0] - 2) ** 2)}, "passed"),  # a summit
        ({**STILL, "objective": lambda p, d: 1e6 * (p["t"][0] - 2) ** 3}, "passed"),  # a ledge
        ({**STILL, "objective": lambda p, d: 1e-4 * np.sin(1e15 * p["t"][0])}, "passed"),  # noise
        ({"step": lambda p, d: {"t": p["t"] + 1e-3 * (3 - p["t"])}}, "passed"),  # slow
        ({"step": lambda p, d: {"t": p["t"] + 1e-11}}, "passed"),  # crawling the right way
    ],
)
def test_only_a_slope_at_a_fixed_point_fails_the_settled_check(parts, status):
    assert verdict("settled", **parts)["status"] == status


def one_gaussian(variance, **ranges):
    def objective(p, d):
        return np.mean(np.log(p["variances"]) + (d["x"] - p["means"]) ** 2 / p["variances"])

    def step(p, d):
        return p | {"means": d["x"].mean(0, keepdims=True), "variances": variance(d["x"])[None]}

    cases = strategies.gaussian_mixtures("diag", components=1, **ranges)
    return {"cases": cases, "step": step, "objective": objective, "feasible": None}


@pytest.mark.parametrize(
    ("variance", "evidence"),
    [
        (lambda x: x.var(0) + 1e-6, "give it as `penalty`"),
        (lambda x: (x**2).mean(0) - x.mean(0) ** 2, "cancellation"),
        (lambda x: x.var(0, ddof=1), "a wrong count, or a prior"),
        (lambda x: x.var(0) * 1.1, "likely a true error"),
    ],
)
def test_the_message_goes_as_far_as_the_evidence(variance, evidence):
    result = verdict("settled", **one_gaussian(variance, scale=1e-3, offset=1e4))
    assert evidence in result["message"]


def test_a_stored_case_of_another_model_is_refused_not_failed():
    other = exact_json.encode({"params": {"u": np.zeros(1)}, "data": {}})
    with pytest.raises(InputError, match="the model takes t"):
        trial("valid", toy()).replay(other)


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"step": None}, "lacks step"),
        ({"cases": None, "objective": None}, "lacks objective and start and dataset"),
        ({"step": lambda p: p}, r"step must be a function of \(params, data\)"),
        ({"penalty": 0.5}, "penalty must be a function"),
        ({"cases": lambda: [(START, {})]}, "not a Hypothesis strategy"),
        ({"cases": lambda: 1 / 0}, "raised ZeroDivisionError"),
        ({"cases": lambda: strategies.poisson_mixtures(rows=0)}, "rows must be"),
        ({"cases": st.nothing}, "cannot draw"),
        ({"cases": st.integers}, "must give pairs"),
        ({"cases": lambda: st.just((START, np.zeros(3)))}, "data must be a dict"),
        ({"cases": lambda: st.just(({"t": "two"}, {}))}, "not an array of numbers"),
        ({"cases": lambda: st.just((START, {"f": print}))}, r"data\['f'\]"),
        ({"objective": lambda p, d: None}, "objective must return a number, and returned None"),
        ({"objective": lambda p, d: np.zeros(3)}, "objective must return a number"),
        ({"penalty": lambda p, d: "1"}, "penalty must return a number, and returned '1'"),
        ({"feasible": lambda p, d: None}, "not True or False"),
        ({"degenerate": strategies.degenerate}, "need the names and shapes"),
        ({"collapse_errors": "ValueError"}, "exception classes"),
        ({"fixed": ["tt"]}, "did you mean 't'"),
    ],
)
def test_a_malformed_subject_is_refused_with_its_cause(parts, cause):
    with pytest.raises(InputError, match=cause):
        verdict("monotone", **parts)

"""A function's signature says how it is called, and no label means anything."""

import pytest

from hrem_core.errors import InputError
from simulations import Study, run_study
from simulations.algorithms.signatures import form_of
from simulations.study.plan import make_plan


def form(name, arguments, *settings):
    return form_of(eval(f"lambda {arguments}: None"), f"mine.py:{name}", settings)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("hrem", "problem, params, rng", "own"),
        ("em_step", "p, x, r", "own"),
        ("hrem", "problem, params, rng, a=1, b=2, c=3", "own"),
        ("mine", "p, x, r=None, **settings", "own"),
        ("mine", "f, step, x, low, high, o", "hrem"),
        ("hrem", "f, x, low, high, o", "solis_wets"),
        ("mine", "x, data", "em_step"),
        ("mine", "w, problem, rate=0.1", "em_step"),
        ("hrem", "objective, w0, lower, upper, options, extra=1", "solis_wets"),
        ("em_step", "x, data, rate=0.1", "em_step"),
        ("solis_wets", "*arguments", "solis_wets"),
        ("mine", "*arguments", "own"),
    ],
)
def test_the_name_settles_only_what_the_signature_leaves_open(name, arguments, expected):
    assert form(name, arguments) == expected


def test_settings_without_defaults_must_be_given():
    assert form("mine", "p, x, r, a, b", "a", "b") == "own"
    for arguments in ("problem, params, rng, a, b", "problem, params", "x"):
        with pytest.raises(InputError, match=r"must be a function of \(problem, params, rng\)"):
            form("mine", arguments)


def test_a_candidate_of_any_name_has_our_settings():
    def search(objective, w0, lower, upper, options): ...

    plan = make_plan(Study(problem="xor", algorithm={"name": search, "sigma": [1, 2]}))
    assert [facts.label for facts in plan.manifest.algorithms] == [
        "search(sigma=1)",
        "search(sigma=2)",
    ]
    with pytest.raises(InputError, match="sigma should be greater than 0"):
        make_plan(Study(problem="xor", algorithm={"name": search, "sigma": -1}))


def test_labels_and_namesakes_decide_nothing(here):
    def em(problem, params, rng): ...

    def backwards(w, problem):
        return -w

    algorithms = [em, {"name": backwards, "label": "quick"}]
    results = run_study(Study(problem="ramp", algorithm=algorithms, runs=3, budget=9), jobs=1)
    [violation] = results.violations
    assert violation.startswith("The step of quick raised") and results.baseline is None

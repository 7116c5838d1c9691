"""Studies of users' models, tables and algorithms, and the fits that they give back."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from hrem_core.errors import InputError
from simulations import Study, load_results, run_study
from simulations.analysis.optima import starts_needed
from simulations.study.plan import make_plan

EXAMPLES = Path(__file__).parents[2] / "examples"
DEATHS = {"deaths": range(10), "days": [162, 267, 271, 185, 111, 61, 27, 8, 3, 1]}

SPIKE = """
import numpy as np

x = np.round(np.random.default_rng(0).normal([0] * 40 + [4] * 20) * 2) / 2  # many ties

class Model:
    lower, upper = np.array([1e-9, -9, -9, 1e-12, 1e-12]), np.array([1 - 1e-9, 9, 9, 50, 50])

    def joint(self, w):
        squares = (x - w[1:3, None]) ** 2 / w[3:, None]
        return np.log([[w[0]], [1 - w[0]]]) - (np.log(2 * np.pi * w[3:, None]) + squares) / 2

    def objective(self, w):
        return -np.logaddexp.reduce(self.joint(w)).sum()

    def em_step(self, w):
        share = np.exp(self.joint(w) - np.logaddexp.reduce(self.joint(w))) + 1e-300
        count = share.sum(1)
        mean = share @ x / count
        return np.r_[count[0] / len(x), mean, (share * (x - mean[:, None]) ** 2).sum(1) / count]

    def degenerate(self, w):  # the box bounds the objective, so only this rules a spike out
        return w[3:].min() < 1e-6

    def start(self, rng):
        return np.r_[0.5, rng.choice(x, 2), 10 ** rng.uniform(-2, 1, 2)]

model = Model()
"""


def test_a_model_file_gives_its_best_fit_and_its_optima(here):
    results = run_study(Study(problem=EXAMPLES / "my_em.py", algorithm="em", runs=40), "out")
    [fit] = json.loads((here / "out" / "fits.json").read_text()).values()
    assert fit["value"] == pytest.approx(345.533262)
    assert sorted(fit["params"]["means"]) == pytest.approx([-12.235, 2.0988, 15.354], abs=1e-3)
    optima = pd.read_csv(here / "out" / "optima.csv")
    assert list(optima.columns[:4]) == ["problem", "value", "hits", "degenerate"]
    assert optima["hits"][0] == results.runs["success"].sum() and len(optima) > 1
    assert optima["hits"].sum() == 40 and "<table" in results._repr_html_()


def test_a_collapsed_fit_is_set_aside_and_never_succeeds(here):
    (here / "spike.py").write_text(SPIKE)
    algorithms = ["em", "hrem", "em-restarts", "hrem-plus", "solis-wets"]
    results = run_study(Study(problem="spike.py:model", algorithm=algorithms, runs=60, budget=200))
    [fit] = results.fits.values()
    assert min(fit["params"]["w"][3:]) > 0.1 and fit["value"] > 100
    collapsed = results.runs[results.runs["stop"] == "degenerate"]
    assert len(collapsed) and not collapsed["success"].any() and results.optima["degenerate"].any()


def test_a_step_that_rises_is_a_violation(here, wells):
    wells.em_step = lambda w: 1.5 * w - wells.centre(w) / 2
    results = run_study(Study(problem=[wells], algorithm="em", runs=10, budget=9), jobs=1)
    assert "raised the objective" in results.violations[0]
    assert results.failures["rose"][0] == 10 - results.runs["success"].sum()


def test_a_table_gives_a_fit_for_each_number_of_components(here):
    load_iris(as_frame=True).data.to_csv("iris.csv", index=False)
    problem = {
        "name": "iris",
        "data": "iris.csv",
        "model": "gaussian-mixture",
        "components": [1, 2, 3],
    }
    run_study(Study(problem=problem, algorithm=["em", "hrem-plus"], runs=10, budget=500), "out")
    fits = load_results("out").fits
    assert [fit["bic"] for fit in fits.values()] == pytest.approx(
        [829.978, 574.018, 580.839], abs=0.01
    )
    assert fits["iris-1"]["params"]["means"][0] == pytest.approx(load_iris().data.mean(axis=0))
    assert fits["iris-1"]["columns"] == load_iris().feature_names


@pytest.mark.parametrize(("k", "kind"), [(2, "best found"), (3, "certified")])
def test_a_poisson_mixture_is_certified_only_within_lindsays_gap(here, k, kind):
    pd.DataFrame(DEATHS).to_csv("t.csv", index=False)
    keys = {"data": "t.csv", "model": "poisson-mixture", "components": k, "weight": "days"}
    results = run_study(Study(problem={"name": "t", **keys}, algorithm="hrem-plus", runs=6))
    assert results.summary["optimum_kind"][0] == kind
    assert results.fits["t"]["value"] - results.fits["t"]["possible_gain"] <= 1989.92711


def test_any_function_races_with_its_own_settings_against_any_baseline(here):
    def few(problem, params, rng, steps=1):
        for _ in range(steps):
            params, _ = problem.step(params)

    algorithms = [{"name": few, "steps": [3, 5000]}, "squarem", "em"]
    results = run_study(Study(problem="ramp", algorithm=algorithms, baseline="squarem", runs=30))
    passes = results.runs.groupby("algorithm", observed=True)["passes"].apply(list)
    assert max(passes["few(steps=3)"]) == 4 and passes["few(steps=5000)"] == passes["em"]
    compared = results.comparisons.set_index("algorithm")
    assert (compared["verdict"]["few(steps=3)"], compared["cost_verdict"]["em"]) == (
        "worse",
        "dearer",
    )
    with pytest.raises(InputError, match="no setting 'stesp'"):
        make_plan(Study(problem="ramp", algorithm={"name": few, "stesp": 1}))


def test_default_sizes_repeat_and_fall_as_the_table_grows(here):
    def sizes(rows):
        pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 2)), columns=["a", "b"]).to_csv(
            "t.csv", index=False
        )
        study = make_plan(
            Study(
                problem={"name": "t", "data": "t.csv", "model": "gaussian-mixture", "components": 5}
            )
        ).study
        return study.runs * study.budget

    assert sizes(100) == sizes(100) > sizes(50_000)


def test_the_starts_needed():
    assert [*map(starts_needed, (1, 0.9, 0.5, 0.01, 0))] == [1, 2, 7, 459, math.inf]

"""Planted studies: each run's own data, its reference, and the estimates."""

import math
import shutil

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from hrem_core.errors import InputError
from hrem_core.models.latent.catalogue import BUILT_IN_MODELS
from reports.cli import main
from simulations import Study, load_results, run_study
from simulations.analysis.planted import measures
from simulations.problems.planted import plant_built_in, template
from simulations.study.file import read_study
from simulations.study.plan import make_plan

# A normal mean, whose estimate is the sample's: no bias, and an RMSE of 1 / sqrt(rows).
MEAN = """
constraints, likelihood = {"mean": "real"}, True

def plant(rng, rows=25, shift=0.0):
    return {"mean": 3.0}, {"x": rng.normal(3.0 + shift, size=rows)}

def start(rng, data):
    return {"mean": rng.normal()}

def objective(p, data):
    return ((data["x"] - p["mean"]) ** 2).sum() / 2

def step(p, data):
    return {"mean": (p["mean"] + data["x"].mean()) / 2}
"""

MEAN_IN_R = """
constraints <- list(mean = "real")
likelihood <- TRUE
plant <- function(rows = 25, shift = 0) {
  list(data = list(x = rnorm(rows, 3 + shift)), params = list(mean = 3))
}
start <- function(data) list(mean = rnorm(1))
objective <- function(p, data) sum((data$x - p$mean)^2) / 2
step <- function(p, data) list(mean = (p$mean + mean(data$x)) / 2)
"""

# The truth is in the right well. The left one is lower by `depth`, and the data move both.
WELLS = """
constraints = {"w": "real"}

def plant(rng, depth=1.0, doomed=False):
    return {"w": 2.0}, {"depth": depth, "level": 100 * rng.random(), "doomed": doomed}

def start(rng, data):
    return {"w": rng.uniform(-3, 3)}

def objective(p, data):
    return (abs(p["w"]) - 2) ** 2 + data["level"] - data["depth"] * (p["w"] < 0)

def step(p, data):
    return {"w": (p["w"] + (2 if p["w"] > 0 else -2)) / 2}

def degenerate(p, data):
    return data["doomed"] and p["w"] > 1.9
"""


def study_of(folder, source, planted, name="model.py", **keys):
    (folder / name).write_text(source)
    problem = {"name": "m", "model": name, "planted": planted}
    return Study(folder, **{"problem": problem, "algorithm": "em", "budget": 100} | keys)


def test_the_estimates_of_a_mean_are_those_of_theory(here):
    study = study_of(here, MEAN, {"rows": 25, "shift": [0, 0.4]}, runs=150)
    results = run_study(study, jobs=1)
    assert results.runs["success"].all() and set(results.summary["optimum_kind"]) == {"planted"}
    # Shifted by two standard errors, an interval holds the truth in 48.4% of the data sets.
    expected = {"bias": [0, 0.4], "rmse": [0.2, math.hypot(0.2, 0.4)], "coverage": [0.95, 0.484]}
    for name, values in expected.items():
        assert (abs(results.estimates[name] - values) < 3 * results.estimates[f"{name}_mcse"]).all()
    assert results.estimates["bias_mcse"].tolist() == pytest.approx([0.2 / 150**0.5] * 2, rel=0.2)
    assert (here / "hrem-out/estimates.csv").read_text().startswith("problem,parameter,bias,")


def test_the_measures_are_rsimsums():
    found = measures(np.array([1.0, -1.0, 3.0]), np.array([1.0, 0.5, np.nan]))
    rmse, mse_error = math.sqrt(11 / 3), 8 / 3
    expected = 1, 2 / math.sqrt(3), rmse, mse_error / (2 * rmse), 0.5, math.sqrt(0.25 / 2), 3, 2
    assert found == pytest.approx(expected)


def test_runs_below_the_reference_and_its_collapses_are_counted(here):
    study = study_of(here, WELLS, {"depth": [1, -1], "doomed": [False, True]}, runs=12)
    results = run_study(study, jobs=1)
    lower, doomed, higher, _ = (runs for *_, runs in results.cells())
    is_left = higher["value"].to_numpy() > 0.5
    assert 0 < is_left.sum() < 12
    assert lower["success"].all() and (higher["success"] == ~is_left).all()
    assert lower["value"].to_numpy() == pytest.approx(-1.0 * is_left, abs=1e-6)
    assert set(doomed["failure"]) == {"degenerate"}
    assert results.references["below"].tolist() == [is_left.sum(), 0, 0, 0]
    assert results.references["collapsed"].tolist() == [0, 12, 0, 12]


def test_algorithms_share_each_runs_data_and_rows_repeat_and_resume(here, untimed):
    both = study_of(here, MEAN, {"rows": 9}, runs=6, algorithm=["em", "anderson"])
    whole, told = run_study(both, "whole", jobs=2), []
    starts = whole.ends["start"].to_numpy().reshape(2, 6)
    assert (starts[0] == starts[1]).all() and len(set(starts[0])) == 6
    run_study(both.replace(runs=4, algorithm="anderson"), "parts", jobs=1)
    parts = run_study(both, "parts", jobs=1, notify=told.append)
    assert "4 of 12 runs are stored already." in told
    assert untimed(parts.runs) == untimed(whole.runs) and parts.estimates.equals(whole.estimates)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_a_model_in_r_is_planted(here):
    study = study_of(here, MEAN_IN_R, {"rows": 400, "shift": 2}, "model.R", runs=4)
    results = run_study(study, jobs=1)
    assert results.runs["success"].all()
    (row,) = results.estimates.itertuples()
    assert row.bias == pytest.approx(2, abs=0.1) and row.bias_mcse > 0 and row.coverage == 0


@pytest.mark.parametrize("name", BUILT_IN_MODELS)
def test_a_built_in_model_recovers_its_truth(name, here):
    problem = {"name": name, "model": name, "components": 3, "planted": {"rows": 400}}
    results = run_study(Study(problem=problem, algorithm="em-restarts", runs=3, budget=999), jobs=1)
    assert results.runs["success"].all()
    assert results.estimates["coverage"].mean() > 0.85


def test_separation_is_the_distance_of_the_closest_means():
    settings = {"components": 12, "features": 3, "rows": 10, "separation": 2.5}
    model = template("gaussian-mixture", "diag", settings)
    bound, truth = plant_built_in(model, settings, np.random.default_rng(0))
    assert bound.data["x"].shape == (120, 3)
    assert pdist(bound.named(truth)["means"]).min() == pytest.approx(2.5)


def test_the_report_leads_with_success_against_the_settings(here, capsys):
    (here / "mean.py").write_text(MEAN)
    options = ["--runs", "5", "--budget", "50", "--jobs", "1", "--algorithm", "em"]
    assert main(["simulate", *options, "--planted", "rows=4,9", "shift=0.5", "mean.py"]) == 0
    assert "rows=9, shift=0.5 100 (48-100)" in " ".join(capsys.readouterr().out.split())
    assert main(["report", "--from", "hrem-out"]) == 0
    first_screen = (here / "hrem-out/report.html").read_text().partition("<h2>")[0]
    assert "em reached the planted optimum in 100%" in first_screen
    assert "against rows, with 95% intervals" in first_screen
    (here / "study.toml").write_text(load_results("hrem-out").study.to_toml())
    assert read_study("study.toml").problem[0].planted == {"rows": [4, 9], "shift": [0.5]}


@pytest.mark.parametrize(
    ("old", "new", "planted", "cause"),
    [
        ("", "", {"row": 5}, "with row=5, plant raised TypeError"),
        ("", "", {"rows": math.nan}, "a finite number or a text"),
        ("rows=25", "rows", {}, "each of its settings a default"),
        ('{"mean": 3.0}, ', "", {}, "must return two dicts"),
        ('"mean": 3.0', '"mean": [3.0, 4.0]', {}, "wrong shape for 'mean'"),
        ("rng.normal(3", "type(rng)(type(rng.bit_generator)()).normal(3", {}, "only from its rng"),
    ],
)
def test_a_bad_plant_is_refused(here, old, new, planted, cause):
    with pytest.raises(InputError, match=cause):
        make_plan(study_of(here, MEAN.replace(old, new), planted))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"planted": {"gap": 2}}, "unknown planted setting 'gap'"),
        ({"planted": {"rows": 2}}, "must be above 2"),
        ({"model": "gauss"}, "unknown model 'gauss'"),
        ({"data": "x.csv"}, "'data' does not go with 'planted'"),
        ({"model": "latent-classes", "planted": {"features": 2}}, "add features"),
    ],
)
def test_bad_built_in_settings_are_refused(keys, cause):
    problem = {"name": "m", "model": "gaussian-mixture", "components": 2, "planted": {}} | keys
    with pytest.raises(InputError, match=cause):
        make_plan(Study(problem=problem))

"""An end point is examined before it is called an optimum, and the report says what a fit means."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import hrem_core
from hrem_core.model.iterate import Iterate
from hrem_core.model.meaning import meaning
from reports.fit_findings import featured, fit_findings
from reports.parameters import labelled
from simulations import Study, run_study

ROOT = Path(__file__).parents[2]
STYLES = ROOT / "zoo" / "styles"

# The counts of Rao's example of genetic linkage, as in Dempster, Laird and Rubin (1977).
LINKAGE = """
import numpy as np
constraints, likelihood = {"t": "probability"}, True
def dataset(): return {"n": np.array([125.0, 18, 20, 34])}
def start(rng, data): return {"t": rng.uniform(0.1, 0.9)}
def objective(p, data): return -data["n"] @ np.log([2 + p["t"], 1 - p["t"], 1 - p["t"], p["t"]])
def step(p, data):
    hidden = data["n"][0] * p["t"] / (2 + p["t"])
    return {"t": (hidden + data["n"][3]) / (hidden + data["n"][1:].sum())}
def fit(p, data): return (p := step(p, data)), objective(p, data)
"""

FACTORS = """
import numpy as np
constraints, likelihood = {"L": "real", "psi": "positive"}, True
def dataset():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 3)) @ rng.normal(size=(3, 7)) + rng.normal(size=(2000, 7))
    return {"S": x.T @ x / 2000}
def start(rng, data): return {"L": rng.normal(size=(7, 3)), "psi": np.ones(7)}
def objective(p, data):
    C = p["L"] @ p["L"].T + np.diag(p["psi"])
    return 1000 * (np.linalg.slogdet(C)[1] + np.trace(np.linalg.solve(C, data["S"])))
def step(p, data):
    S, B = data["S"], np.linalg.solve(p["L"] @ p["L"].T + np.diag(p["psi"]), p["L"]).T
    L = S @ B.T @ np.linalg.inv(np.eye(3) - B @ p["L"] + B @ S @ B.T)
    return {"L": L, "psi": np.diag(S - L @ B @ S)}
"""


def studied(source, runs=3, **settings):
    Path("m.py").write_text(source)
    return run_study(Study(problem="m.py", runs=runs, **{"algorithm": "em"} | settings), jobs=1)


def tabled(table, model, components, runs=12, algorithm=("em", "hrem-plus"), **entry):
    pd.DataFrame(table).to_csv("t.csv", index=False)
    problem = {"name": "t", "data": "t.csv", "model": model, "components": components} | entry
    study = Study(problem=[problem], algorithm=list(algorithm), runs=runs, budget=1500)
    return run_study(study, jobs=1)


def said(results):
    return " ".join(" ".join(finding) for finding in fit_findings(results, featured(results)))


def test_raos_linkage_has_its_published_error_and_rate(here):
    results = studied(LINKAGE)
    [fit] = results.fits.values()
    assert fit["params"]["t"] == pytest.approx(0.62682, abs=1e-5)
    assert fit["standard_errors"]["t"] == pytest.approx(0.05147, abs=1e-5)
    assert fit["rate"] == pytest.approx(0.13278, abs=1e-5)
    assert (fit["free_parameters"], fit["flat_directions"]) == (1, 0)
    assert "your `fit` stopped with up to" in said(results)


def test_without_likelihood_there_are_no_standard_errors(here):
    [fit] = studied(LINKAGE.replace("}, True", "}, False")).fits.values()
    assert fit["standard_errors"] is None and fit["free_parameters"] == 1


def test_hasselblads_two_poissons(here):
    counts = pd.read_csv(ROOT / "examples" / "deaths.csv", skiprows=1)
    results = tabled(counts, "poisson-mixture", [2], weight="days")
    fit = results.fits["t"]
    order = np.argsort(np.ravel(fit["params"]["rates"]))
    errors = fit["standard_errors"]
    assert errors["weights"] == pytest.approx([0.1947] * 2, abs=2e-4)
    assert np.ravel(errors["rates"])[order] == pytest.approx([0.3500, 0.2505], abs=2e-4)
    assert fit["rate"] == pytest.approx(0.99567, abs=1e-5)
    [(columns, rows)] = labelled(results.problems["t"], fit, 10)
    assert columns == ["component 1", "component 2"]
    assert [label for label, _ in rows] == ["weight", "rate of deaths"]


def test_three_factors_are_identified_only_up_to_a_rotation(here):
    results = studied(FACTORS, budget=300)
    [fit] = results.fits.values()
    assert (fit["free_parameters"], fit["flat_directions"]) == (28, 3)
    assert set(np.ravel(fit["standard_errors"]["L"])) == {None}
    assert None not in fit["standard_errors"]["psi"] and "is not identified" in said(results)


def test_intervals_cover_the_truth_as_often_as_they_claim():
    rng, covered = np.random.default_rng(0), []
    truth = {"weights": [0.4, 0.6], "means": [[0.0], [4.0]], "variances": [[1.0], [1.5]]}
    for _ in range(300):
        second = rng.random(500) < 0.6
        x = rng.normal(4.0 * second, np.sqrt(1 + second / 2))[:, None]
        model = hrem_core.GaussianMixture(x, 2, "diag")
        end, packed = hrem_core.run_anderson(model, truth), model.packed
        true = packed.space.pack(truth)
        errors = meaning(packed, Iterate(end.w, end.value), true, 300).standard_errors
        covered.append(np.abs(end.w - true) < 1.96 * errors)
    # Three standard errors of a share of 300.
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 6, abs=0.038)


def test_a_slow_em_is_told_to_take_more_steps_and_not_more_starts(here):
    results = studied((STYLES / "heywood.py").read_text(), runs=10, budget=300)
    assert results.starts["too_slow"].item() == 10 and not results.runs["success"].any()
    assert results.problems["m.py"].optimum < results.runs["value"].min() - 0.01
    assert "needs more steps" in said(results) and "99%" not in said(results)
    assert results.fits["m.py"]["on_bounds"] and list(results.optima["kind"]) == ["optimum"]


def test_a_step_that_comes_to_rest_above_the_optimum_is_not_called_slow(here):
    short = LINKAGE.replace('(hidden + data["n"][3])', '(hidden + data["n"][3] - 3)')
    results = studied(short.replace("0.1, 0.9", "0.1, 0.5"), runs=10, algorithm=["em"])
    assert set(results.runs["stop"]) == {"stalled"} and not results.runs["success"].any()
    assert results.starts["too_slow"].item() == 0
    assert "more steps" not in said(results) and "0 of em's 10 starts reached" in said(results)


def test_algorithms_that_tie_are_all_called_the_soonest(here):
    results = studied(LINKAGE, runs=10, algorithm=["em", "em-restarts"])
    assert "em and em-restarts get there soonest" in said(results)
    assert "1 free parameter. It is identified" in said(results)


def test_one_start_that_three_algorithms_share_is_one_start(here, my_em):
    results = studied(my_em, runs=1, algorithm=["em", "anderson", "squarem"])
    assert results.problems["m.py"].starts == 1 and "One start was tried" in said(results)
    assert "99%" not in said(results) and "somewhere new" not in said(results)


def test_the_one_component_fit_is_a_saddle_of_two(here):
    x = np.random.default_rng(0).normal(np.repeat([-2, 2], 1000))
    optima = tabled({"x": x}, "gaussian-mixture", [2], 30, ["em"], covariance="tied").optima
    assert list(optima["kind"]) == ["optimum", "saddle"]
    assert optima["value"][1] == pytest.approx(1000 * np.log(2 * np.pi * np.e * x.var()), abs=0.01)


def test_a_real_tight_cluster_is_no_needle(here):
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(0, 1, (150, 2)), rng.normal(6, 1, (150, 2)), rng.normal(20, 0.05, (8, 2))]
    results = tabled({"a": x[:, 0], "b": x[:, 1]}, "gaussian-mixture", [2, 3])
    assert min(results.fits["t-3"]["params"]["weights"]) == pytest.approx(8 / 308)
    assert "BIC prefers 3" in said(results) and "largest number tried" in said(results)


def test_where_one_row_leaves_no_sound_fit_it_is_named(here):
    x = np.random.default_rng(0).normal(175, 9, 250)
    x[40] = 16500
    results = tabled({"height": x}, "gaussian-mixture", [1, 2])
    assert list(results.fits) == ["t-1"]
    assert "no sound fit" in results.cautions[0] and "row 41 (height = 16500)" in results.notes[0]


def test_more_parameters_than_degrees_of_freedom_are_not_identified(here):
    answers = np.random.default_rng(0).integers(0, 2, (200, 4))
    results = tabled(dict(zip("abcd", answers.T, strict=True)), "latent-classes", [4], 3)
    assert "19 parameters for 15 degrees of freedom" in results.cautions[0]


def test_a_table_shows_unequal_arrays_and_no_vanishing_numbers():
    fit = {"params": {"p": [[1.0, 2.8e-104], [0.2, 0.3, 0.5]]}, "on_bounds": ["p[0][1]"]}
    [(_, rows)] = labelled(SimpleNamespace(family=None, components=None), fit, 10)
    assert len(rows) == 5 and rows[1] == ("p[0][1]", [("0", "on a bound")])


def test_short_runs_may_choose_among_its_starts_without_a_step(here):
    results = studied(LINKAGE, algorithm=[{"name": "short-runs", "tries": 20, "steps": 0}])
    assert results.runs["success"].all() and results.runs["passes"].max() < 30

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hrem_core.running.result import HISTORY
from simulations import Study, load_results, run_study
from simulations.analysis.judging import Judge
from simulations.running import aiming, runs
from simulations.storage.examined import FitDetails
from simulations.storage.manifest import ProblemFacts
from simulations.storage.records import STEP, Chunk, Thinner
from simulations.study.plan import make_plan

# Older releases of pandas need the argument to read numbers exactly.
pytestmark = pytest.mark.filterwarnings("ignore:The .float_precision")


def make(numbers, **keys):
    """Runs of a study's one cell, made in this process."""
    (cell,) = make_plan(Study(**keys)).cells
    runs.prepare(cell)
    return runs.make_runs(numbers, cell.target)


def judge(optimum):
    facts = ProblemFacts(name="", description="", dimension=1, kind="stated", optimum=optimum)
    return Judge(facts, FitDetails(), 1e-3)


def starts(chunk):
    return chunk.steps["value"][chunk.steps["iteration"] == 0].tolist()


def test_all_algorithms_share_the_starts_and_seeds_and_runs_differ():
    em, search, other_seed, small = (
        starts(make(range(5), problem="xor", budget=5, **keys))
        for keys in (
            {"algorithm": "em"},
            {"algorithm": "solis-wets"},
            {"algorithm": "em", "seed": 1},
            {"algorithm": "em", "start": "small"},
        )
    )
    assert em == search
    assert len({*em, *other_seed, *small}) == 15


def test_a_run_does_not_depend_on_its_chunk():
    keys = {"problem": "xor", "algorithm": "hrem", "budget": 500}
    whole, part = make(range(8), **keys), make(range(5, 8), **keys)
    assert whole.runs[["passes", "value"]][5:].tolist() == part.runs[["passes", "value"]].tolist()


def test_a_finer_tolerance_leaves_the_passes_to_success_as_they_were():
    keys = {"problem": "xor", "algorithm": "em-restarts", "budget": 2000}
    plain, finer = make(range(20), **keys), make(range(20), tolerances=[1e-6], **keys)
    judged = judge(0.0).runs(finer)
    assert judged["passes"].tolist() == plain.runs["passes"].tolist()
    assert (judged["seconds"] <= finer.runs["seconds"]).all()
    assert (judged["passes"] < finer.runs["passes"]).any()


def test_best_found_success_is_what_a_stated_optimum_gives(here):
    (here / "t.csv").write_text("x,y\n-1,0.9\n1,0.1\n3,0.6\n")
    table = {"name": "t", "data": "t.csv", "target": "y", "hidden": 1}
    keys = {"algorithm": "hrem", "budget": 400}
    unknown = make(range(30), problem=table, **keys)
    best = unknown.runs["value"].min()
    stated = make(range(30), problem=table | {"optimum": best}, **keys)
    after, during = (judge(best).runs(chunk) for chunk in (unknown, stated))
    assert after[["success", "passes"]].tolist() == during[["success", "passes"]].tolist()
    assert after["success"].any() and after["passes"].min() < 400


def test_a_long_staircase_is_thinned_to_within_a_hundredth_of_the_passes():
    history = np.zeros(100_000, HISTORY)
    history["passes"] = passes = np.arange(1, 100_001)
    history["value"] = values = 0.01 / passes**0.5
    kept = Thinner([1e-3, 1e-2], None).keep(history, values, traced=False)
    assert len(kept) < 1000
    for level in values[::97]:
        true, reported = passes[values <= level][0], kept["passes"][kept["value"] <= level][0]
        assert true <= reported <= 1.01 * true


def test_failures_are_told_apart():
    rows = [(100, 99, 1.0, 0.5, fall, stop, 1.0) for fall, stop in [
        (0.0, "budget"), (0.1, "budget"), (0.1, "stalled"), (0.0, "error"), (0.0, "target"),
    ]]  # fmt: skip
    steps = np.array([(7, 8, 0.0, 1, np.nan)] * 2, STEP)
    chunk = Chunk(10, np.array(rows, runs.RUN), np.array([0, 0, 0, 1, 1]), steps, {13: "oops"})
    judged = judge(0.0).runs(chunk)
    assert judged["failure"].tolist() == [1, 2, 1, 3, 0]
    assert judged["passes"].tolist() == [100, 100, 100, 100, 8]


def test_the_tables_follow_from_the_runs(small_folder):
    results = load_results(small_folder)
    table = pd.read_csv(small_folder / "runs.csv", float_precision="round_trip")
    summary = pd.read_csv(small_folder / "summary.csv", float_precision="round_trip")
    assert table["value"].tolist() == results.runs["value"].tolist()
    optimum = table["problem"].map({name: p.optimum for name, p in results.problems.items()})
    assert table["success"].equals(table["value"] <= optimum + 1e-3)
    assert table["passes"].between(1, 600).all() and (table["seconds"] > 0).all()
    cells = table.groupby(["problem", "algorithm"], sort=False)
    assert summary["successes"].tolist() == cells["success"].sum().tolist()
    assert (
        summary["ert_passes"].tolist() == (cells["passes"].sum() / cells["success"].sum()).tolist()
    )
    assert (results.failures.iloc[:, 2:].sum(axis=1) == 30 - summary["successes"]).all()

    curves = results.distributions.query("tolerance == 1e-3")
    ends = curves.groupby(["problem", "algorithm"], sort=False).last()
    assert ends["share"].tolist() == summary["rate"].tolist() and set(ends["passes"]) == {600}
    assert set(results.traces["run"]) == {0, 1, 2}
    assert set(results.traces["phase"]) >= {"start", "em"}

    xor = table.query("problem == 'xor'").pivot(index="run", columns="algorithm", values="success")
    row = results.comparisons.set_index("problem").loc["xor"]
    assert (row["wins"], row["losses"]) == ((xor.hrem > xor.em).sum(), (xor.hrem < xor.em).sum())
    assert (row["verdict"] == "undecided") == (row["p_holm"] > 0.05)


def test_jobs_and_the_order_of_the_study_change_no_row(
    small_study, small_folder, tmp_path, untimed
):
    shuffled = small_study.replace(problem=["xor", "valley"], algorithm=["hrem", "em"])
    rows = untimed(run_study(shuffled, tmp_path, jobs=2).runs)
    assert sorted(rows) == sorted(untimed(load_results(small_folder).runs))


@pytest.mark.slow
def test_solis_wets_on_the_valley_matches_an_independent_implementation():
    chunk = make(range(400), problem="valley", algorithm="solis-wets")
    successes = int((chunk.runs["stop"] == b"target").sum())
    # That one succeeded in 81% of 2,000 runs.
    assert stats.fisher_exact([[successes, 400 - successes], [1620, 380]]).pvalue > 1e-3


@pytest.mark.parametrize("rare", [0.0, 2.9])
def test_stopping_at_the_best_of_the_first_runs_changes_no_result(
    here, wells_source, monkeypatch, rare
):
    """With the deep well out of the first runs' reach, a later run beats them."""
    (here / "wells.py").write_text(
        wells_source.replace("w[0] > 0", f"w[0] > {rare}").replace("[2.0 if", "[2.95 if")
    )
    study = Study(problem="wells.py:model", algorithm=["em", "em-restarts"], runs=120, budget=40)
    aimed = run_study(study, "aimed", jobs=1).runs
    monkeypatch.setattr(aiming, "FULL_RUNS", 120)
    full = run_study(study, "full", jobs=1).runs
    assert (aimed["stop"] == "target").any() and not (full["stop"] == "target").any()
    assert aimed["success"][aimed["run"] < 4].any() == (rare == 0)
    assert aimed[["success", "passes"]].equals(full[["success", "passes"]])

"""Stored runs are reused only while the user's code still behaves as it did."""

import sqlite3
from contextlib import closing

import pytest

from simulations import Study, run_study
from simulations.study.plan import make_plan

MODEL = """
import os, sqlite3
import numpy as np

class Model:
    lower, upper = np.array([-9.0]), np.array([9.0])

    def objective(self, w):
        return float(w[0] ** 2 + {level})

    def em_step(self, w):
        return w / 2

model = Model()
"""
STUDY = Study(problem="mine.py:model", algorithm="em", runs=4, budget=40)


def optimum(said):
    return run_study(STUDY, jobs=1, notify=said.append).summary["optimum"][0]


def write_level(kind, level, here, monkeypatch):
    if kind == "file":
        (here / "level").write_text(str(level))
    elif kind == "environment":
        monkeypatch.setenv("LEVEL", str(level))
    else:
        with closing(sqlite3.connect("level.db")) as database:
            database.execute(f"PRAGMA user_version = {level}")


@pytest.mark.parametrize(
    ("kind", "reader"),
    [
        ("file", "int(open('level').read())"),
        ("environment", "int(os.environ['LEVEL'])"),
        ("database", "sqlite3.connect('level.db').execute('PRAGMA user_version').fetchone()[0]"),
    ],
)
def test_changed_data_give_new_runs_wherever_they_come_from(here, monkeypatch, kind, reader):
    (here / "mine.py").write_text(MODEL.format(level=reader))
    for level, is_reused in ((1, False), (1, True), (2, False)):
        write_level(kind, level, here, monkeypatch)
        assert optimum(said := []) == pytest.approx(level)
        assert any("stored already" in text for text in said) == is_reused


def test_runs_that_ended_in_an_error_are_tried_again(here):
    (here / "mine.py").write_text(
        MODEL.format(level="(abs(w[0]) < 1e-3 and len(open('late').read()))")
    )
    assert (run_study(STUDY, jobs=1).runs["stop"] == "error").all()
    (here / "late").touch()
    assert run_study(STUDY, jobs=1).runs["success"].all()


def test_a_violation_is_never_reused(here, monkeypatch):
    # Few starts meet the fault, and nothing but the runs shows that it was mended.
    rare = "w * 1.01 if 3.2 < w[0] < 3.9 and os.environ['BUG'] else w / 2"
    (here / "mine.py").write_text(MODEL.format(level=0).replace("w / 2", rare))
    study = STUDY.replace(runs=30, budget=5)
    monkeypatch.setenv("BUG", "1")
    assert run_study(study, jobs=1).violations
    assert run_study(study, jobs=1, notify=(said := []).append).violations
    assert not any("30 of 30" in text or "did not repeat" in text for text in said)
    monkeypatch.setenv("BUG", "")
    assert not run_study(study, jobs=1).violations


def test_the_files_that_a_model_names_count_as_its_code(here):
    (here / "mine.py").write_text(MODEL.format(level=0) + "model.files = ['helper.R']")
    keys = set()
    for text in ("a <- 1", "a <- 2"):
        (here / "helper.R").write_text(text)
        plan = make_plan(STUDY)
        keys.add(plan.cells[0].key)
    assert len(keys) == 2 and "helper.R" in plan.manifest.digests


def test_a_changed_helper_of_an_algorithm_gives_new_runs(here):
    (here / "mine.py").write_text(
        "def few(problem, params, rng):\n    import helper\n"
        "    for _ in range(helper.STEPS):\n        params, _ = problem.step(params)\n"
    )
    for steps in (2, 3):
        (here / "helper.py").write_text(f"STEPS = {steps}")
        runs = run_study(Study(problem="xor", algorithm="mine.py:few", runs=3), jobs=1).runs
        assert set(runs["passes"]) == {1 + steps}


def test_an_edited_output_is_kept(here):
    study = Study(problem="xor", algorithm="em", runs=2, budget=5)
    run_study(study, "out", jobs=1)
    (here / "out" / "summary.csv").write_text("my notes")
    run_study(study, "out", jobs=1)
    assert [path.read_text() for path in here.glob("out/previous/*/summary.csv")] == ["my notes"]

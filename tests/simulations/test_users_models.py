"""What a study does with a user's model: its data, its imports, its size and its notes."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hrem_core.errors import InputError
from simulations import Study, load_results, run_study
from simulations.run import judge, run_and_store
from simulations.running import pace
from simulations.storage.folder import Folder
from simulations.study import planned_problems
from simulations.study.plan import make_plan

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT = Study(problem="mine.py", algorithm="em", runs=2, budget=3)


def test_the_data_are_made_once_for_all_workers(here, my_em):
    counted = "def dataset():\n    open('calls', 'a').write('x')\n"
    source = my_em.replace("def dataset():\n", counted).replace("default_rng(0)", "default_rng()")
    (here / "mine.py").write_text(source)
    study = SHORT.replace(algorithm=["em", "anderson", "solis-wets"], budget=1)
    assert run_study(study, jobs=2).runs.groupby("run")["value"].nunique().eq(1).all()
    assert (here / "calls").read_text() == "x"


def test_a_model_that_differs_between_processes_is_refused(here, my_em):
    unseeded = "X = np.random.normal(size=50)\n"
    (here / "mine.py").write_text(my_em.replace('data["x"]', "X") + unseeded)
    with pytest.raises(InputError, match="not the same model in every process"):
        run_study(SHORT, jobs=1)


JOBLIB = "from joblib import Parallel, delayed\n"
JOBLIB += "def spread(tasks): return Parallel(2)(delayed(whole)(*task) for task in tasks)"
POOL = """
import functools, multiprocessing
pool = functools.cache(lambda: multiprocessing.get_context({!r}).Pool(1))
def spread(tasks): return pool().starmap(whole, tasks)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "spread", "portable"),
    [
        ("mine.py", JOBLIB, False),
        ("mine.py", JOBLIB, True),
        ("reports.py", JOBLIB, False),
        ("my model.py", POOL.format("spawn"), False),
        ("mine.py", POOL.format(None), False),
    ],
    ids=["joblib", "shipped", "hidden name", "spawn", "default"],
)
def test_a_model_may_start_processes(here, my_em, name, spread, portable):
    source = my_em.replace("def objective", "def whole") + spread
    (here / name).write_text(source + "\ndef objective(p, data): return spread([(p, data)])[0]")
    with Folder("out") as folder:
        run_and_store(make_plan(SHORT.replace(problem=name), portable=portable), folder, jobs=1)
        assert set(judge(folder).runs["stop"]) == {"budget"}
    assert not (here / "__pycache__").exists()


@pytest.mark.parametrize("name", ["simulations", "reports", "numpy", "time"])
def test_a_hidden_module_beside_the_model_is_named(here, my_em, name):
    (here / f"{name}.py").write_text("SIZE = 3")
    (here / "helper.py").write_text(f"def size():\n    from {name} import SIZE")
    (here / "mine.py").write_text(f"import helper\n{my_em}")
    if name == "time":  # Python itself would not import that one
        make_plan(SHORT)
        return
    with pytest.raises(InputError, match=rf"mine.py imports {name}, and your .* is hidden"):
        make_plan(SHORT)


def test_default_sizes_do_not_depend_on_speed(here, my_em):
    slow = my_em.replace("    squares =", "    __import__('time').sleep(0.01)\n    squares =")
    for source in (my_em, slow):
        (here / "mine.py").write_text(source)
        study = make_plan(Study(problem="mine.py")).study
        assert (study.runs, study.budget) == (100, 2000)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_a_model_in_another_program_gets_a_smaller_study():
    study = make_plan(Study(problem=EXAMPLES / "my_em.R")).study
    assert (study.runs, study.budget) == (30, 1000)


def test_a_long_study_says_so_after_its_first_runs(here, my_em, monkeypatch):
    class Told(Exception):
        pass

    def stop(message):
        if not message.startswith("The best fit so far"):
            raise Told(message)

    slow = my_em.replace("    squares =", "    __import__('time').sleep(0.002)\n    squares =")
    (here / "mine.py").write_text(slow)
    monkeypatch.setattr(pace, "TELLING_SECONDS", 0.1)
    study = Study(problem="mine.py", algorithm=["em", "solis-wets"], runs=1000, budget=2000)
    with pytest.raises(Told, match=r"about \d+ more minutes. --runs and --budget .* resumes"):
        run_study(study, jobs=1, notify=stop)
    run_study(SHORT.replace(budget=50), "short", jobs=1, notify=stop)


def test_guesses_are_printed_and_kept(here, my_em, monkeypatch):
    def inspect(*arguments, real=planned_problems.inspect):
        seen = real(*arguments)
        return replace(seen, traits=replace(seen.traits, guesses=("It is a guess.",)))

    monkeypatch.setattr(planned_problems, "inspect", inspect)
    (here / "mine.py").write_text(my_em)
    run_study(SHORT, "out", jobs=1, notify=(said := []).append)
    assert said[0] == load_results("out").notes[0] == "On mine.py: It is a guess."


FIVE = "\ndef dataset():\n    centres = np.repeat([0, 8, 16], [60, 60, 5])\n"
FIVE += "    return {'x': np.random.default_rng(0).normal(centres)}\n"
ONLY_STEP = (
    "\n_e, posterior = posterior, None\ndef step(p, data): return m_step(_e(p, data), data)\n"
)
NO_SHARES = ONLY_STEP + "def posterior(p, data): return data['x'][:, None] * [1, 2]\n"


@pytest.mark.parametrize(
    ("addition", "note"),
    [
        ("", None),
        (FIVE, "On mine.py, the best fit's smallest component rests on only 5.0 rows"),
        (FIVE + ONLY_STEP, "if `weights` holds the components' shares of the rows, the best fit's"),
        (FIVE + NO_SHARES, "if `weights` holds"),
        (FIVE + "def degenerate(p, data): return min(p['variances']) < 0.01", None),
    ],
    ids=["ten rows", "posterior", "simplex", "other posterior", "own rule"],
)
def test_a_component_on_very_few_rows_is_noted(here, my_em, addition, note):
    near_best = "np.array([x.min(), x.mean(), x.max()])"
    source = my_em.replace("rng.choice(x, 3, False)", near_best).replace("x.var()", "1.0")
    (here / "mine.py").write_text(source + addition)
    assert np.isfinite(run_study(SHORT.replace(budget=200), "out", jobs=1).summary["optimum"][0])
    notes = [text for text in load_results("out").notes if "degenerate(params, data)" in text]
    assert [note in text for text in notes] == ([True] if note else [])

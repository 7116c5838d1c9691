import argparse
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pandas as pd
import psutil
import pytest

from reports.cli import main
from reports.commands.study_options import add_study_options, plan_from
from simulations import load_results

MAIN = "import sys; from reports.cli import main; sys.exit(main())"
STUDY = """
runs = 7
seed = 3
[[problem]]
name = "xor"
[[problem]]
name = "mine"
data = "t.csv"
target = "y"
hidden = 1
[[algorithm]]
name = "hrem"
sigma = [1, 2]
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "study.toml").write_text(STUDY)
    (tmp_path / "sub" / "t.csv").write_text("x,y\n-1,no\n1,yes\n3,no\n4,yes\n")
    return tmp_path


@pytest.mark.parametrize(
    ("line", "runs", "problems", "algorithms"),
    [
        ("sub/study.toml --algorithm hrem", 7, ["xor", "mine"], ["hrem(sigma=1)", "hrem(sigma=2)"]),
        ("sub/study.toml --runs 9 --problem mine --algorithm em", 9, ["mine"], ["em"]),
        ("--algorithm em em-restarts sub/study.toml", 7, ["xor", "mine"], ["em", "em-restarts"]),
        ("--problem xor --problem valley xor --algorithm em", 200, ["xor", "valley"], ["em"]),
        ("--data sub/t.csv --target y --hidden 2 --algorithm em", 200, ["t"], ["em"]),
    ],
)
def test_options_override_the_file(line, runs, problems, algorithms):
    parser = argparse.ArgumentParser()
    add_study_options(parser)
    plan = plan_from(parser.parse_args(line.split()))
    assert plan.study.runs == runs
    assert [facts.name for facts in plan.manifest.problems] == problems
    assert [facts.label for facts in plan.manifest.algorithms] == algorithms


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("none.toml", "none.toml: No such file"),
        ("--problem xorr", "did you mean 'xor'?"),
        ("--algorithm newton", "choose from em, "),
        ("--runs 0", "runs should be"),
        ("--runs many", "--runs"),
        ("--tolerance nan", "tolerance should be a finite"),
        ("--jobs 0", "jobs must be"),
        ("--hidden 2", "--hidden needs --data and --target"),
        ("--data none.csv --target y --hidden 1", "none.csv"),
        ("--problem none.py:model", "no such file: none.py"),
        ("--out sub/t.csv", "is a file"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(line, message, here, capsys):
    assert main(["simulate", *line.split()]) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    assert [path.name for path in here.iterdir()] == ["sub"]


def test_a_table_is_studied_against_its_best_found_value(here, capsys):
    (here / "reports").mkdir()
    (here / "simulations.py").write_text("raise SystemExit('not ours')")
    (here / "sub" / "t.csv").rename(here / "[red] é.csv")
    line = "--target y --hidden 1 --runs 5 --budget 50 --algorithm em --jobs 1 --ioh"
    assert main(["simulate", "--data", "[red] é.csv", *line.split()]) == 0
    said = capsys.readouterr().out
    assert "[red] é: K* is" in said and "Inputs: x. Target y (1 is 'yes')." in said
    runs, summary = (pd.read_csv(here / "hrem-out" / name) for name in ("runs.csv", "summary.csv"))
    assert " ".join(runs.columns[:8]) == "problem algorithm run success passes seconds value stop"
    assert " ".join(summary.columns[:9]) == (
        "problem algorithm runs successes rate rate_low rate_high ert_passes ert_seconds"
    )
    assert runs["success"].equals(runs["value"] <= runs["value"].min() + 1e-3)
    assert (here / "hrem-out" / "ioh" / "algorithm-1" / "IOHprofiler_f1.json").exists()


def start(line, preamble=""):
    # A shell that runs tests in the background has told them to ignore Ctrl-C.
    script = f"import signal; signal.signal(2, signal.default_int_handler); {preamble}{MAIN}"
    command = [sys.executable, "-c", script, "simulate", *line.split()]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def stored(out):
    address = f"{(out / 'study.sqlite').as_uri()}?mode=rw"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
        return connection.execute("SELECT total(count) FROM chunks").fetchone()[0]
    return 0


def wait_until(holds):
    deadline = time.monotonic() + 300
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def stop(command, how):
    """Signal the command, wait for it and its workers to end, and return what it said."""
    workers = psutil.Process(command.pid).children()
    assert workers
    command.send_signal(how)
    said = command.communicate(timeout=60)[1]
    wait_until(lambda: not any(map(is_alive, workers)))
    return said


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")
def test_a_study_survives_a_full_disk_ctrl_c_and_kills(here, monkeypatch):
    line, out = "--problem xor --algorithm solis-wets --runs 600 --jobs 1", here / "hrem-out"
    assert main(["simulate", *line.split(), "--out", "unbroken"]) == 0

    with monkeypatch.context() as limited:  # the limit would leave libraries' bytecode cut short
        limited.setenv("PYTHONDONTWRITEBYTECODE", "1")
        full = start(line, "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (45_000, 45_000)); ")
    said = full.communicate(timeout=300)[1]
    assert full.returncode == 2 and "disk full" in said and "Traceback" not in said

    for how, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        before, command = stored(out), start(line)
        wait_until(lambda before=before: stored(out) > before)
        assert "Traceback" not in stop(command, how) and command.returncode == status
    assert 0 < stored(out) < 600 and not (out / "runs.csv").exists()

    before, command = stored(out), start(line)
    wait_until(lambda: stored(out) > before)
    psutil.Process(command.pid).children()[0].kill()
    assert "runs are stored already" in command.communicate(timeout=300)[1]
    resumed, unbroken = (load_results(o).runs.drop(columns="seconds") for o in (out, "unbroken"))
    pd.testing.assert_frame_equal(resumed, unbroken)
    assert not (out / "previous").exists()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_signal_ends_a_worker_in_the_middle_of_an_endless_compiled_run(how):
    command = start("--problem parity4 --algorithm solis-wets --budget 1000000000 --jobs 1")
    process = psutil.Process(command.pid)
    wait_until(lambda: any(child.cpu_times().user > 2 for child in process.children()))
    assert "Traceback" not in stop(command, getattr(signal, how))


BROKEN = """
import numpy as np

lower, upper = -np.ones(2), np.ones(2)
def objective(w): return float(w @ w)
def em_step(w): raise KeyError("boom")
def mine(problem, params, rng): raise KeyError("boom")
"""


@pytest.mark.parametrize(
    ("line", "alarm"),
    [
        ("simulate m.py --algorithm em", "Every run ended in an error."),
        ("simulate m.py --algorithm em solis-wets", "Every run of em on m.py ended in an error."),
        ("simulate m.py --algorithm solis-wets m.py:mine", "Every run of m.py:mine ended in an"),
    ],
)
def test_code_that_fails_every_run_exits_with_1(line, alarm, here, capsys):
    (here / "m.py").write_text(BROKEN)
    assert main([*line.split(), "--runs", "2", "--budget", "5", "--jobs", "1"]) == 1
    assert capsys.readouterr().out.startswith(alarm)
    if alarm == "Every run ended in an error.":
        assert main(["report", "--from", "hrem-out"]) == 1
        assert alarm in (here / "hrem-out" / "report.html").read_text("utf-8")

import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from hrem_core.errors import InputError
from simulations import Study, run_study
from simulations.run import judge, run_and_store
from simulations.running import executors
from simulations.storage.folder import Folder
from simulations.study.plan import make_plan

CANDIDATE = """
import numpy as np

def solis_wets(objective, w0, lower, upper, options):
    from helper import SHARE
    while True:
        trial = np.clip(w0 + SHARE * options.sigma * np.random.normal(size=len(w0)), lower, upper)
        w0 = trial if objective(trial) < objective(w0) else w0
        yield w0
"""


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address on loopback, and its two worker processes, in a folder of their own."""
    distributed = pytest.importorskip("distributed")
    home = tmp_path_factory.mktemp("cluster")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:

        def start(role, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *options]
            command += [
                "--host",
                "127.0.0.1",
                "--no-dashboard",
                "--dashboard-address",
                "127.0.0.1:0",
            ]
            process = subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", str(port))
        options = address, "--nthreads", "1", "--no-nanny", "--local-directory", str(home)
        workers = [start("worker", *options) for _ in range(2)]
        with distributed.Client(address, timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_rows(cluster, here, wells_source, untimed):
    address, workers = cluster
    files = {
        "wells.py": wells_source + "model.upper[0] = float(open('edge.txt').read())",
        "edge.txt": "2.5",
        "mine.py": CANDIDATE,
        "helper.py": "SHARE = 0.5",
    }
    for name, text in files.items():
        (here / name).write_text(text)
    problem = {"name": "wells", "model": "wells.py:model"}
    study = Study(runs=40, budget=100, problem=problem, algorithm=["hrem", "mine.py:solis_wets"])
    local = run_study(study, "local", jobs=1)
    plan = make_plan(study, portable=True)
    for name in files:
        (here / name).unlink()

    def kill_one_part_way(done, total):
        if 10 <= done < total:
            workers[0].kill()

    with Folder("remote") as folder:
        run_and_store(plan, folder, scheduler=address, progress=kill_one_part_way)
        remote = judge(folder)
    assert workers[0].wait(60) != 0
    assert untimed(remote.runs) == untimed(local.runs)
    assert not remote.notes


@pytest.mark.slow
def test_a_cluster_gets_the_one_data_set(cluster, here, my_em):
    drawn_anew = "from dataclasses import dataclass\n@dataclass\nclass Note:\n    text: str\n"
    drawn_anew += my_em.replace("rng(0).normal(centres)", "rng().normal(centres), 'note': Note('')")
    (here / "mine.py").write_text(drawn_anew)
    study = Study(problem="mine.py", algorithm=["em", "anderson"], runs=3, budget=1)
    plan = make_plan(study, portable=True)
    (here / "mine.py").unlink()
    with Folder("remote") as folder:
        run_and_store(plan, folder, scheduler=cluster[0])
        assert judge(folder).runs.groupby("run")["value"].nunique().eq(1).all()


def test_without_dask_the_install_command_is_named(small_study, tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[dask\]"'):
        run_study(small_study, tmp_path, scheduler="unused")


def test_a_scheduler_that_is_not_there_is_one_message(small_study, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "CONNECTING_SECONDS", 0.2)
    with socket.socket() as deaf, pytest.raises(InputError, match="cannot reach"):
        deaf.bind(("127.0.0.1", 0))
        run_study(small_study, tmp_path, scheduler=f"127.0.0.1:{deaf.getsockname()[1]}")
    with pytest.raises(InputError, match="missing port"):
        run_study(small_study, tmp_path, scheduler="127.0.0.1")
    assert not (tmp_path / "study.sqlite").exists()


@pytest.mark.slow
def test_a_planted_study_gives_the_same_rows_on_a_cluster(cluster, here, my_em, untimed):
    (here / "mine.py").write_text(
        f"{my_em}\n\ndef plant(rng, gap=5):\n"
        "    truth = {'weights': np.ones(3) / 3, 'means': [0, gap, 20], 'variances': [1] * 3}\n"
        "    return truth, {'x': rng.normal(rng.choice(truth['means'], 60))}\n"
    )
    problems = [
        {"name": "mine", "model": "mine.py", "planted": {"gap": 6}},
        {"name": "ours", "model": "poisson-mixture", "components": 3, "planted": {}},
    ]
    study = Study(problem=problems, algorithm=["em", "anderson"], runs=4, budget=200)
    local, remote = run_study(study, "local", jobs=1), run_study(study, scheduler=cluster[0])
    assert untimed(remote.runs) == untimed(local.runs) and remote.runs["success"].any()
    assert remote.estimates.equals(local.estimates)

"""The command line on all cores. A command whose output is called cold has an empty cache."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from benchmarks.timing import show

TABLE = "--model gaussian-mixture --components"
SHORT = "hrem simulate --problem xor --algorithm hrem"
COMMANDS = (
    "hrem report --out cold",
    "hrem report --out report",
    f"hrem report --data small.csv {TABLE} 3 4 5 --out cold-table",
    f"hrem report --data small.csv {TABLE} 3 4 5 --out table",
    f"hrem report --data large.csv {TABLE} 3 4 5 --out large",
    f"hrem report --data wide.csv {TABLE} 3 4 5 --out wide",
    "hrem verify my_em.py",
    "hrem report my_em.py --out mine",
    "hrem verify my_em.R",
    "hrem report my_em.R --out r",
    "hrem --help",
    "hrem list checks",
    "hrem verify candidate.py",
    "hrem verify candidate.py --profile quick",
    'hrem verify --exec "node candidate.js"',
    "hrem verify subjects/sklearn_mixture.py:plain",
    "hrem report --from report",
    "hrem simulate --out report",
    "hrem simulate --jobs 1 --out one",
    "hrem simulate --jobs 2 --out two",
    f"{SHORT} --runs 1000000 --budget 10 --out million",
    "hrem simulate --problem xor --algorithm solis-wets --budget 1000000 --out longer",
)


def rows(folder: str) -> Iterator[dict[str, Any]]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"HREM_CACHE": f"{folder}/cache", "PATH": path}
    for command in COMMANDS:
        if "--out cold" in command:
            shutil.rmtree(environment["HREM_CACHE"], ignore_errors=True)
        began, peak = time.perf_counter(), 0
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(shlex.split(command), cwd=folder, env=environment, **quiet)
        while True:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.5)
                break
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(True)])
                )
        yield {
            "command": f"`{command}`",
            "s": time.perf_counter() - began,
            "MB": f"{peak / 1e6:,.0f}" if peak else "",
            "status": process.returncode,
        }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(__file__).parents[2] / "examples", folder, dirs_exist_ok=True)
        rng = np.random.default_rng(0)
        for name, count, columns in (("small", 200, 5), ("large", 100_000, 5), ("wide", 3000, 30)):
            x = rng.normal(rng.normal(0, 2, (4, columns))[rng.integers(4, size=count)])
            header = ",".join(f"x{j}" for j in range(columns))
            np.savetxt(f"{folder}/{name}.csv", x, "%.4f", ",", header=header, comments="")
        show("Commands. MB is the peak of all their processes together.", rows(folder))

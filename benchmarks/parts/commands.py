"""The command line on all cores, from an empty cache."""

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

import psutil

from benchmarks.timing import show

COMPILE = "from hrem_core.compiling import warm_up; warm_up()"
SHORT = "hrem simulate --problem xor --algorithm hrem"
COMMANDS = (
    f'python -c "{COMPILE}"',
    "hrem --help",
    "hrem list checks",
    "hrem verify candidate.py",
    "hrem verify candidate.py --profile quick",
    'hrem verify --exec "node candidate.js"',
    "hrem verify subjects/sklearn_mixture.py:plain",
    "hrem report --out report",
    "hrem report --from report",
    "hrem simulate --out report",
    "hrem simulate --runs 1 --out start-up",
    "hrem simulate --runs 1000 --jobs 1 --out one",
    "hrem simulate --runs 1000 --jobs 2 --out two",
    f"{SHORT} --runs 100000 --budget 10 --out many",
    f"{SHORT} --runs 1000000 --budget 10 --out million",
    "hrem simulate --problem xor --algorithm solis-wets --budget 100000 --out long",
    "hrem simulate --problem xor --algorithm solis-wets --budget 1000000 --out longer",
)


def rows(folder: str) -> Iterator[dict[str, Any]]:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"HREM_CACHE": f"{folder}/cache", "PATH": path}
    for command in COMMANDS:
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
        show("Commands. MB is the peak of all their processes together.", rows(folder))

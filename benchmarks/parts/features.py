"""Each feature of the Python API, from small inputs to the limits."""

import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from timeit import repeat
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import hrem_core
from benchmarks.timing import seconds, show
from hrem_core import Perceptron
from hrem_core.compiling import warm_up
from hrem_core.model.door import pack_model
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem
from simulations.tables import read_table
from verification.isolation.loading import load

SIZES = (
    (150, 4, 3),
    (10_000, 8, 4),
    (100_000, 8, 4),
    (1_000_000, 8, 4),
    (2000, 1000, 2),
    (1000, 4, 16),
    (100_000, 4, 16),
)


def perceptrons() -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(0)
    for rows, n, m in SIZES:
        x = rng.standard_normal((rows, n))
        y = (x[:, 0] * x[:, 1] + rng.standard_normal(rows) > 0).astype(int)
        exact, increment = Perceptron(x, y, m), Perceptron(x, y, m, m_step="gradient")
        w = rng.standard_normal(exact.lower.size) / n**0.5
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            pd.DataFrame(x).add_prefix("x").assign(y=y).round(4).to_csv(path, index=False)
            times = {
                "read table": seconds(read_table, path, "y", repeats=2),
                "build": seconds(Perceptron, x, y, m, repeats=2),
                "K": seconds(exact.objective, w, repeats=2),
                "predict": seconds(exact.predict, w, x, repeats=2),
                "gradient step": seconds(increment.em_step, w, repeats=2),
                "exact step": seconds(exact.em_step, w, repeats=2),
            }
        cells = {name: time * 1e3 for name, time in times.items()}
        yield {"rows, n, m": f"{rows:,}, {n}, {m}", **cells}


def plain_models() -> Iterator[dict[str, Any]]:
    for size in (10, 1000):
        box = np.full(size, 10.0)
        bowl = SimpleNamespace(
            objective=lambda w: w @ w, em_step=lambda w: 0.999 * w, lower=-box, upper=box
        )
        row: dict[str, Any] = {"weights": size}
        for name in (name for name in hrem_core.__all__ if name.startswith("run_")):
            run = partial(getattr(hrem_core, name), bowl, box / 2, iterations=2000)
            row[name] = seconds(run, repeats=3) / run().iterations * 1e6
        yield row


def overhead() -> Iterator[dict[str, Any]]:
    """What the harness adds to a step of the example with named parameters."""
    model = load(str(Path(__file__).parents[2] / "examples" / "my_em.py"))
    data = model.dataset()
    model.step = lambda p, d: model.m_step(model.posterior(p, d), d)
    problem = Problem(packed := pack_model(model), packed.draw(np.random.default_rng(0)))
    params, point = packed.named(problem.first.w), Point(problem.first.w.copy(), math.inf)

    def through_the_problem() -> None:
        point.move_to(problem.first.w, problem.first.value)
        problem.em_step(point)
        problem.end_call()

    calls = {
        "bare": lambda: model.objective(model.step(params, data), data),
        "built-in em": through_the_problem,
        "a user's algorithm": lambda: problem.step(params),
    }
    yield {
        name: min(repeat(call, number=500, repeat=20)) / 500 * 1e6 for name, call in calls.items()
    }


def main() -> None:
    warm_up()
    show("One step of examples/my_em.py, in microseconds.", overhead())
    show("The perceptron, in milliseconds.", perceptrons())
    show("One iteration on a plain Python model that costs 1 us, in microseconds.", plain_models())

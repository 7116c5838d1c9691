"""Each feature of the Python API, from small inputs to the limits."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import hrem_core
from benchmarks.timing import seconds, show
from hrem_core import Perceptron
from hrem_core.compiling import warm_up
from simulations.tables import read_table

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
            time = seconds(getattr(hrem_core, name), bowl, box / 2, iterations=2000, repeats=3)
            row[name] = time / 2000 * 1e6
        yield row


def main() -> None:
    warm_up()
    show("The perceptron, in milliseconds.", perceptrons())
    show("One iteration on a plain Python model that costs 1 us, in microseconds.", plain_models())

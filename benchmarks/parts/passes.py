"""One pass of a compiled search, against one K of a batch, and against the processor's limit."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.alternatives import batched
from benchmarks.alternatives.arrays import ArrayPerceptron
from benchmarks.parts.peak import multiply_adds_a_second
from benchmarks.timing import seconds, show
from hrem_core import Perceptron, run_solis_wets
from hrem_core._jit.lanes import WIDTH
from hrem_core.contract import Array

SIZES = ((64, 2, 4), (150, 13, 4), (500, 4, 5), (2000, 8, 6), (3000, 3, 7), (4000, 8, 8))


def instructions(rows: int, n: int, m: int) -> float:
    """The vector arithmetic of one K, with a multiply-add as one instruction."""
    high = 2 ** (m - 3)
    units, priors, sums, logarithms = m * (n + 1 + 18), 14 + 2 * (high - 1), 18 * high + 4, 2 * 20
    return rows / WIDTH * (units + priors + sums + logarithms) + high * (m + 1 + 23)


def best_batch(library: str, model: Perceptron, w: Array) -> float:
    """Seconds for one K, in the library's fastest form and batch size."""
    times = []
    for form in ArrayPerceptron.FORMS:
        objective = batched.objective(library, model.problem, form)
        for elements in (2**15, 2**18, 2**21):
            size = max(1, elements * 4 // len(model.problem.y) // 2**model.problem.hidden)
            points = np.tile(w, (size, 1))
            np.testing.assert_allclose(objective(points), model.objective(w), atol=1e-11)
            times.append(seconds(objective, points, repeats=9) / size)
    return min(times)


def rows(peak: float) -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(0)
    for count, n, m in SIZES:
        model = Perceptron(rng.standard_normal((count, n)), rng.random(count), m)
        w, budget = rng.standard_normal(model.lower.size), 2**21 // count
        # With this sigma every proposal is in the box, so every pass is an evaluation.
        limits: dict[str, Any] = {"budget": budget, "iterations": budget, "keep": "changes"}
        ours = seconds(run_solis_wets, model, w, sigma=0.1, **limits, repeats=9) / budget
        jax, numpy = best_batch("jax", model, w), best_batch("numpy", model, w)
        yield {
            "inputs, n, m": f"{count}, {n}, {m}",
            "ours, us": ours * 1e6,
            "JAX, us": jax * 1e6,
            "NumPy, us": numpy * 1e6,
            "ratio": min(jax, numpy) / ours,
            "share of peak": f"{instructions(count, n, m) / peak / ours:.0%}",
        }


def main() -> None:
    peak = multiply_adds_a_second()
    show(f"One pass. The peak is {peak / 1e9:.1f} multiply-adds of {WIDTH} a ns.", rows(peak))

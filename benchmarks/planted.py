"""hrem-plus against the peers, as the components grow: `python -m benchmarks.planted`.

Each run number has its own data, drawn at a known truth, and its own start, which all algorithms
share. A run succeeds within 0.5 of the descent from the truth, or below it.
"""

import argparse
import time
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import gmean
from threadpoolctl import threadpool_limits

from hrem_core import (
    GaussianMixture,
    HiddenMarkovModel,
    LatentClasses,
    PoissonMixture,
    run_anderson,
)
from hrem_core.methods.hrem_plus import hrem_plus
from hrem_core.methods.restarts import em_restarts
from hrem_core.methods.short_runs import short_runs
from hrem_core.running.driver import solve
from hrem_core.running.problem import Problem
from simulations.algorithms.scikit_learn import scikit_learn

ROWS, SEPARATION, STAY = 100, 4.0, 0.8  # rows a component; standard deviations; of a chain
TOLERANCE = 0.5
# The peers' best settings on seed 0, which hrem-plus was tuned on too.
PEER = {"start": "kmeans", "accelerate": "squarem", "epsilon_prime": 0.03}
ALGORITHMS = {
    "hrem-plus": (hrem_plus, {}),
    **{f"best of {n}": (short_runs, PEER | {"tries": n, "steps": 0}) for n in (10, 30)},
    "em-restarts": (em_restarts, PEER | {"give_up": 0.5}),
}
LIBRARY = [(scikit_learn, {"start": "kmeans", "epsilon_prime": least}) for least in (0.1, 2.0)]
# The family, the components and the columns.
PROBLEMS = [
    ("Gaussian", 10, 2),
    ("Gaussian", 20, 2),
    ("Gaussian", 50, 2),
    ("Gaussian", 20, 5),
    ("Gaussian", 10, 10),
    ("Poisson", 20, 3),
    ("classes", 20, 24),
    ("chain", 12, 2),
]


def centres(k: int, d: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform in a cube, which grows until they fit with `SEPARATION` between any two."""
    placed, side = np.zeros((0, d)), SEPARATION * k ** (1 / d)
    while len(placed) < k:
        more = np.vstack([placed, rng.uniform(0, side, d)])
        if (pdist(more) >= SEPARATION).all():
            placed = more
        else:
            side *= 1.002
    return placed


def plant(family: str, k: int, d: int, rng: np.random.Generator) -> tuple[Any, float]:
    """A model, and the value at which a run succeeds."""
    labels = rng.choice(k, ROWS * k, p=rng.dirichlet(np.full(k, 10)))
    if family == "chain":
        is_new = rng.random(len(labels)) > STAY
        labels = labels[np.maximum.accumulate(np.arange(len(labels)) * is_new)]
    if family == "classes":
        chances = rng.choice([0.15, 0.85], (k, d))[labels]
        model = LatentClasses((rng.random(chances.shape) < chances).astype(int), k)
    elif family == "Poisson":  # twice the root of a count has a standard deviation of about 1
        model = PoissonMixture(rng.poisson((1 + centres(k, d, rng)[labels] / 2) ** 2), k)
    else:
        shapes = np.linalg.qr(rng.normal(size=(k, d, d)))[0] * rng.uniform(0.6, 1.2, (k, 1, d))
        noise = np.einsum("nij,nj->ni", shapes[labels], rng.normal(size=(len(labels), d)))
        kind = HiddenMarkovModel if family == "chain" else GaussianMixture
        model = kind(centres(k, d, rng)[labels] + noise, k)
    truth = model.m_step(np.eye(k)[labels] * (1 - 1e-6) + 1e-6 / k)
    return model, run_anderson(model, truth).value + TOLERANCE


def attempt(
    algorithm: Any, settings: dict, model: Any, target: float, seed: list, budget: int
) -> tuple[int, float, bool]:
    """The passes, the CPU seconds and the success of one run, as a study would make it."""
    start = model.packed.draw(np.random.default_rng([*seed, 1]))
    began = time.process_time()
    problem = Problem(model.packed, start, budget, budget, target, TOLERANCE / 100)
    result = solve(algorithm, problem, np.random.default_rng([*seed, 2]), **settings)
    return result.passes, time.process_time() - began, result.stop == "target"


def race(algorithms: list, in_seconds: bool, given: argparse.Namespace) -> None:
    """Print each ERT with its successes, and then the best peer's over the first algorithm's."""
    ratios = []
    for place, problem in enumerate(PROBLEMS):
        if in_seconds and problem[0] != "Gaussian":
            continue
        totals = np.zeros((len(algorithms), 3))
        for run in range(given.runs):
            seed = [given.seed, place, run]
            planted = plant(*problem, np.random.default_rng(seed))
            for one in algorithms if run == 0 else ():  # so that no compiling is timed
                attempt(*one, *planted, seed, 30)
            totals += [attempt(*one, *planted, seed, given.budget) for one in algorithms]
        # With no success, all that was spent stands in for the cost.
        costs = (1e3 * totals[:, 1] if in_seconds else totals[:, 0]) / np.maximum(totals[:, 2], 1)
        ratios.append(costs[1:].min() / costs[0])
        cells = (f"{cost:,.0f} ({won:.0f})" for cost, won in zip(costs, totals[:, 2], strict=True))
        print("{} {}, {}".format(*problem), *cells, f"{ratios[-1]:.1f}", sep=" | ", flush=True)
    print(f"Geometric mean: {gmean(ratios):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"runs": 20, "budget": 1000, "seed": 2}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--scikit-learn", action="store_true", help="race it instead, in CPU time")
    given = parser.parse_args()
    with threadpool_limits(1):
        if given.scikit_learn:
            print("ERT in ms (successes) of hrem-plus, and of scikit-learn with two tolerances")
            race([ALGORITHMS["hrem-plus"], *LIBRARY], True, given)
        else:
            print("ERT in passes (successes) of", *ALGORITHMS, sep=" | ")
            race([*ALGORITHMS.values()], False, given)


if __name__ == "__main__":
    main()

"""What each piece of hrem-plus is worth: `python -m benchmarks.ablation [PART...]`.

The parts are `perceptrons`, `mixtures` and `planted`. A piece is switched off through its constant,
which compiled code takes in when it is compiled. So each variant has its own process and cache.
"""

import math
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy.stats import gmean

from benchmarks.held_out import HELD_OUT, real_tables
from benchmarks.planted import PROBLEMS, plant
from benchmarks.tables import table
from hrem_core import GaussianMixture, HiddenMarkovModel, run_hrem_plus
from hrem_core.methods.moves import CHANCES, MOVES
from simulations.problems.catalogue import LATENT, PERCEPTRONS

PERCEPTRON: dict[str, dict[str, Any]] = {
    "as it is": {},
    "no cap on a step": {"scoring.LONGEST_STEP": math.inf},
    "no curvature from the tails": {"scoring.SEPARATED": 0.0},
    "never gives a descent up": {"scoring.WINDOW": 10**9},
    "no demand that K falls towards 0": {"scoring.FIRST_DEMAND": 0.0},
    "no need to catch up with the best point": {"scoring.CATCH_UP": 0.0},
    "no probes, and so no guarantee": {"hrem_plus.PROBE_EVERY": 10**9},
}
MIXTURE: dict[str, dict[str, Any]] = {
    "as it is": {},
    "no moves": {"hopping.FIRST_STARTS": 10**9},
    "never gives a descent up": {"hopping.HORIZON": 10**9},
    "no acceleration": {"anderson.FIRST_DAMPING": math.nan},  # which spoils every leap
    **{
        f"without `{move.__name__}`": {"moves.CHANCES": CHANCES * (np.arange(len(MOVES)) != j)}
        for j, move in enumerate(MOVES)
    },
}
PLANTED: dict[str, dict[str, Any]] = {
    "as it is": {},
    "only the moves on pairs": {"hops.MANY": 10**9},
    "one start to regroup, and not five": {"hops.CANDIDATES": 1},
    "no random weights": {"hops.reweighted": None},
}
WINE, CHAIN, COUNTS = 5.06076e-05, 197.979, 201.341  # the best values found
# Tables that hrem-plus was tuned on: the source, the components, and the best fit.
TABLES = [
    ("datasets iris iris[1:4]", 3, 180.185),
    ("datasets faithful", 3, 1114.440),
    ("datasets faithful", 4, 1106.030),
    ("MASS galaxies x = galaxies / 1000", 4, 197.454),
    ("mclust acidity", 3, 178.754),
    ("MASS crabs crabs[4:8]", 4, 1223.693),
    ("mclust thyroid thyroid[-1]", 3, 2238.390),
    ("mclust thyroid thyroid[-1]", 4, 2194.436),
]


def cost(constants: dict[str, Any], part: str) -> list[float]:
    """The ERT in passes on each problem."""
    for name, value in constants.items():
        owner, _, constant = name.rpartition(".")
        setattr(resolve_name(f"hrem_core.methods.{owner}"), constant, value)
    if part == "planted":
        rng = np.random.default_rng(0)
        problems = [plant(*problem, rng) for problem in 3 * PROBLEMS if problem[1] <= 20]
    elif part == "mixtures":
        problems = [(GaussianMixture(table(source), k), best + 0.05) for source, k, best in TABLES]
        problems += [(HiddenMarkovModel(table("datasets faithful faithful[1]"), 4), CHAIN + 0.05)]
        counts = table("datasets discoveries n = c(discoveries)")
        problems += [(HiddenMarkovModel(counts, 3, "poisson"), COUNTS + 0.05)]
        problems += [(LATENT["deaths"].model(), LATENT["deaths"].lower_bound + 1e-3)]
    else:
        known = [(p.model(), p.lower_bound) for p in PERCEPTRONS.values()] + [*HELD_OUT.values()]
        wine = real_tables()["wine, 1 against 2"]
        problems = [(m, k + 1e-6) for m, k in [*known, (wine, WINE)]]
    costs, seeds = [], range(10 if part == "planted" else 60)
    for model, target in problems:
        runs = [run_hrem_plus(model, seed=seed, budget=6000, target=target) for seed in seeds]
        costs.append(sum(r.passes for r in runs) / max(sum(r.stop == "target" for r in runs), 1))
    return costs


def with_own_cache(constants: dict[str, Any], part: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        os.environ["HREM_CACHE"] = cache
        return cost(constants, part)


if __name__ == "__main__":
    parts = {"perceptrons": PERCEPTRON, "mixtures": MIXTURE, "planted": PLANTED}
    for part in sys.argv[1:] or parts:
        variants = parts[part]
        print("\n| variant | passes | worst change |\n|---|---|---|")
        with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
            work = partial(with_own_cache, part=part)
            costs = np.array(list(pool.map(work, variants.values())))
        for variant, row in zip(variants, costs, strict=True):
            print(f"| {variant} | {gmean(row):.1f} | {(row / costs[0]).max():.1f}x |", flush=True)

"""The picture of a trap: the landscape of `valley`, with one run of em and one of HRem."""

from collections.abc import Iterable

import numpy as np

from hrem_core import reference, run_em
from hrem_core.contract import Array, Options
from hrem_core.running.settings import SIGMA_SHARE
from reports.evidence import Route, ValleyMap
from simulations.problems.catalogue import PERCEPTRONS

GRID = 81


def landscape() -> ValleyMap | None:
    """`valley`, with the first central start from which em is trapped and HRem escapes."""
    valley = PERCEPTRONS["valley"]
    model, best = valley.model(), valley.lower_bound
    for seed in range(2000):
        w0 = model.packed.draw(np.random.default_rng(seed))
        em = run_em(model, w0, iterations=3000)
        if em.value < best + 0.1 or np.abs(w0[:2]).max() > 5 or np.abs(em.w[:2]).max() < 9:
            continue
        options = Options(seed, iterations=5000, sigma=SIGMA_SHARE * 2 * valley.bound)
        hybrid = [w0]
        for w in reference.hrem(
            model.objective, model.em_step, w0, model.lower, model.upper, options
        ):
            hybrid.append(w.copy())
            if model.objective(w) <= best + 1e-4:
                alone = [w0]
                alone.extend(model.em_step(alone[-1]) for _ in range(em.iterations))
                return ValleyMap(
                    bound=valley.bound,
                    gaps=(profile(valley.x[:, 0], valley.y, valley.bound) - best).round(4).tolist(),
                    em=_route(alone, em.value - best),
                    hrem=_route(hybrid, model.objective(w) - best),
                )
    return None


def profile(x: Array, q: Array, bound: float) -> Array:
    """The least K for each bias and weight of a lone hidden unit, over the output's two levels.

    P(y=1 | x) = off P(z=0 | x) + on P(z=1 | x), so K is convex in (off, on), and em finds them.
    """
    axis = np.linspace(-bound, bound, GRID)
    activations = axis + axis[:, None] * x[:, None, None]
    priors = 1 / (1 + np.exp(np.stack([activations, -activations])))  # state, input, weight, bias
    q = q[:, None, None]
    levels = np.full((2, 1, GRID, GRID), 0.5)
    for _ in range(300):
        ones, zeros = priors * levels, priors * (1 - levels)
        p1, p0 = ones.sum(axis=0), zeros.sum(axis=0)
        ones, zeros = (ones * (q / p1)).sum(axis=1), (zeros * ((1 - q) / p0)).sum(axis=1)
        levels = (ones / (ones + zeros))[:, None]
    return (q * np.log(q / p1) + (1 - q) * np.log((1 - q) / p0)).mean(axis=0)


def _route(path: Iterable[Array], gap: float) -> Route:
    points = [(round(w[0], 2), round(w[1], 2)) for w in path]
    return Route(points=list(dict.fromkeys(points)), gap=gap)

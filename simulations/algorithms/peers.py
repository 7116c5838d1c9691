"""The optimisers that people would use instead, each the library's own code.

All get the model's fastest functions and exact derivatives, and a point costs one pass however
many of K and its derivatives are asked for there. Each goes on until the problem ends the run.
Tolerances are tight enough to reach K - K* = 1e-6 without a restart on the way.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.optimize
from scipy.special import xlogy

from hrem_core.contract import Array
from hrem_core.model.space import Params
from hrem_core.running.problem import Problem
from simulations.algorithms.box import Box

Generator = np.random.Generator
optimize: Any = scipy.optimize  # its stubs know no objective that returns a gradient too


def lbfgs_restarts(
    problem: Problem, params: Params, rng: Generator, start: str | None = None
) -> None:
    """L-BFGS-B from one start after another."""
    box = Box(problem)
    for w0 in box.starts(rng, start):
        optimize.minimize(box.with_gradient, w0, jac=True, **_lbfgs(box))


def least_squares_restarts(
    problem: Problem, params: Params, rng: Generator, start: str | None = None
) -> None:
    """Trust-region least squares on the signed deviance residuals, from one start after another."""
    box = Box(problem)

    def with_value(w: Array) -> tuple[float, tuple[Array, Array]]:
        residuals, jacobian = deviance(problem.model, w)
        return float(residuals @ residuals / 2), (residuals, jacobian)

    evaluate = _remembering(lambda w: problem.measure(box.place(w), with_value)[1])

    def descend(w0: Array, evaluations: int, ftol: float) -> Any:
        residuals, jacobian = (lambda w: evaluate(w)[0]), (lambda w: evaluate(w)[1])
        return optimize.least_squares(
            residuals,
            w0,
            jacobian,
            (box.lower, box.upper),
            ftol=ftol,
            gtol=1e-10,
            max_nfev=evaluations,
        )

    # A slow descent is seldom the one that succeeds, so only the best one gets more time.
    best = polished = None
    for count, w0 in enumerate(box.starts(rng, start), 1):
        found = descend(w0, 50, 1e-6)
        best = found if best is None or found.cost < best.cost else best
        if count % 3 == 0 and best is not polished:
            best = descend(best.x, 50 * count // 3, 1e-9)
            polished = best if best.success else None


def basin_hopping(
    problem: Problem, params: Params, rng: Generator, start: str | None = None
) -> None:
    """Hops of a tenth of the box between L-BFGS-B's minima, at a temperature on the scale of K."""
    box = Box(problem)
    for w0 in box.starts(rng, start):
        optimize.basinhopping(
            box.with_gradient,
            w0,
            niter_success=5,
            T=0.1,
            stepsize=0.1 * float(np.mean(box.upper - box.lower)),
            minimizer_kwargs={"jac": True, **_lbfgs(box)},
            rng=rng,
        )


def dual_annealing(
    problem: Problem, params: Params, rng: Generator, start: str | None = None
) -> None:
    """Dual annealing, whose local search gets the exact gradient if there is one."""
    box = Box(problem)
    local = _lbfgs(box)
    both = _remembering(box.with_gradient)
    if "gradient" in problem.model.functions:
        local["jac"] = lambda w: both(np.minimum(w, box.upper))[1]

    def objective(w: Array) -> float:
        w = np.minimum(w, box.upper)
        return both(w)[0] if "jac" in local else box.objective(w)

    # The library refuses a coordinate that is fixed, so such a one gets a width that is cut off.
    wide = optimize.Bounds(
        box.lower, np.where(box.lower < box.upper, box.upper, box.upper + 1 + abs(box.upper))
    )
    for w0 in box.starts(rng, start):
        optimize.dual_annealing(objective, wide, x0=w0, minimizer_kwargs=local, rng=rng)


def differential_evolution(
    problem: Problem, params: Params, rng: Generator, start: str | None = None
) -> None:
    """Short rounds of a small population, each polished by L-BFGS-B if there is a gradient."""
    box = Box(problem)
    starts = box.starts(rng, start)
    while True:
        population = np.array([next(starts) for _ in range(max(3 * box.lower.size, 10))])
        best = optimize.differential_evolution(
            box.objective,
            optimize.Bounds(box.lower, box.upper),
            init=population,
            maxiter=10 if "gradient" in problem.model.functions else 1000,
            recombination=0.9,
            polish=False,
            rng=rng,
        ).x
        if "gradient" in problem.model.functions:
            optimize.minimize(box.with_gradient, best, jac=True, **_lbfgs(box))


def cma_es(problem: Problem, params: Params, rng: Generator, start: str | None = None) -> None:
    """CMA-ES with the population doubled at each restart (IPOP)."""
    with warnings.catch_warnings(action="ignore"):
        import cma

    # It works in [-10, 10] on every axis, and on at least two axes, as the library requires.
    box = Box(problem)
    middle, unit = (box.lower + box.upper) / 2, (box.upper - box.lower) / 20

    def objective(point: Array) -> float:
        return box.objective(middle + unit * point[: unit.size])

    for restarts, w0 in enumerate(box.starts(rng, start)):
        scaled = np.clip((w0 - middle) / np.where(unit > 0, unit, 1), -10, 10)
        options = {
            "bounds": [-10, 10],
            "popsize_factor": 2**restarts,
            "tolfun": 1e-9,
            "randn": lambda *shape: rng.standard_normal(shape),
            "seed": np.nan,  # leaves NumPy's global generator alone
            "signals_filename": "",
            "verbose": -9,
        }
        strategy = cma.CMAEvolutionStrategy(np.resize(scaled, max(w0.size, 2)), 1.0, options)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, [objective(point) for point in points])


def deviance(model: Any, w: Array) -> tuple[Array, Array]:
    """A perceptron's residuals r, with K = r . r / 2, and their Jacobian."""
    (zero, one), slopes = model.linearise(w)
    q, mass = model.perceptron_data.y, model.perceptron_data.weight
    error = (1 - q) * one - q * zero  # P(y = 1 | x) - q
    divergence = np.maximum(xlogy(q, q / one) + xlogy(1 - q, (1 - q) / zero), 0)
    # Where the fit is nearly exact, the divergence is lost to rounding and its limit is not.
    spread, is_exact = np.sqrt(zero * one), divergence < 1e-11
    size = np.sqrt(2 * np.where(is_exact, 1, divergence))
    residual = np.where(is_exact, error / spread, np.copysign(size, error))
    rate = np.where(is_exact, spread, np.abs(error) / size)
    return np.sqrt(mass) * residual, (np.sqrt(mass) * rate)[:, None] * slopes


def _lbfgs(box: Box) -> dict[str, Any]:
    options = {"maxcor": 60, "ftol": 1e-9, "gtol": 1e-9}
    return {
        "method": "L-BFGS-B",
        "bounds": optimize.Bounds(box.lower, box.upper),
        "options": options,
    }


def _remembering(function: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """For libraries that ask for a value and its derivative in two calls."""
    last: dict[bytes, Any] = {}

    def remembered(w: Array) -> Any:
        if (key := w.tobytes()) not in last:
            last.clear()
            last[key] = function(w)
        return last[key]

    return remembered

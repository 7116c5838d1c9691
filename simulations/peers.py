"""The optimisers that people would use instead, each the library's own code.

All get the model's fastest functions and exact derivatives, and a point costs one pass however
many of K and its derivatives are asked for there. Each goes on until the meter ends the run.
Tolerances are tight enough to reach K - K* = 1e-6 without a restart on the way.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.optimize
from scipy.special import xlogy

from hrem_core import Perceptron
from hrem_core.contract import Array
from hrem_core.models import as_model, draw_start
from simulations.meter import Meter

Generator = np.random.Generator
optimize: Any = scipy.optimize  # its stubs know no objective that returns a gradient too


def lbfgs_restarts(model: Any, w0: Array, meter: Meter, rng: Generator) -> None:
    """L-BFGS-B from one start after another."""
    with_gradient = _with_gradient(model, meter)
    for start in _starts(model, w0, rng):
        optimize.minimize(with_gradient, start, jac=True, **_lbfgs(model))


def least_squares_restarts(model: Any, w0: Array, meter: Meter, rng: Generator) -> None:
    """Trust-region least squares on the signed deviance residuals, from one start after another."""
    evaluate = meter.counted(lambda w: deviance(model, w), lambda both: both[0] @ both[0] / 2)
    evaluate, box = _remembering(evaluate), _box(model)

    def descend(start: Array, evaluations: int, ftol: float) -> Any:
        residuals, jacobian = (lambda w: evaluate(w)[0]), (lambda w: evaluate(w)[1])
        return optimize.least_squares(
            residuals, start, jacobian, box, ftol=ftol, gtol=1e-10, max_nfev=evaluations
        )

    # A slow descent is seldom the one that succeeds, so only the best one gets more time.
    best = polished = None
    for count, start in enumerate(_starts(model, w0, rng), 1):
        found = descend(start, 50, 1e-6)
        best = found if best is None or found.cost < best.cost else best
        if count % 3 == 0 and best is not polished:
            best = descend(best.x, 50 * count // 3, 1e-9)
            polished = best if best.success else None


def basin_hopping(model: Any, w0: Array, meter: Meter, rng: Generator) -> None:
    """Hops of a tenth of the box between L-BFGS-B's minima, at a temperature on the scale of K."""
    box = _box(model)
    for start in _starts(model, w0, rng):
        optimize.basinhopping(
            _with_gradient(model, meter),
            start,
            niter_success=5,
            T=0.1,
            stepsize=0.1 * float(np.mean(box.ub - box.lb)),
            minimizer_kwargs={"jac": True, **_lbfgs(model)},
            rng=rng,
        )


def dual_annealing(model: Any, w0: Array, meter: Meter, rng: Generator) -> None:
    """Dual annealing, whose local search gets the exact gradient if there is one."""
    box, local = _box(model), _lbfgs(model)
    both = _remembering(_with_gradient(model, meter))
    if hasattr(model, "gradient"):
        local["jac"] = lambda w: both(np.minimum(w, box.ub))[1]

    def objective(w: Array) -> float:
        w = np.minimum(w, box.ub)
        return both(w)[0] if "jac" in local else meter.objective(w)

    # The library refuses a coordinate that is fixed, so such a one gets a width that is cut off.
    wide = optimize.Bounds(box.lb, np.where(box.lb < box.ub, box.ub, box.ub + 1 + abs(box.ub)))
    for start in _starts(model, w0, rng):
        optimize.dual_annealing(objective, wide, x0=start, minimizer_kwargs=local, rng=rng)


def differential_evolution(model: Any, w0: Array, meter: Meter, rng: Generator) -> None:
    """Short rounds of a small population, each polished by L-BFGS-B if there is a gradient."""
    box, starts = _box(model), _starts(model, w0, rng)
    while True:
        population = np.array([next(starts) for _ in range(max(3 * w0.size, 10))])
        best = optimize.differential_evolution(
            meter.objective,
            box,
            init=population,
            maxiter=10 if hasattr(model, "gradient") else 1000,
            recombination=0.9,
            polish=False,
            rng=rng,
        ).x
        if hasattr(model, "gradient"):
            optimize.minimize(_with_gradient(model, meter), best, jac=True, **_lbfgs(model))


def cma_es(model: Any, w0: Array, meter: Meter, rng: Generator) -> None:
    """CMA-ES with the population doubled at each restart (IPOP)."""
    with warnings.catch_warnings(action="ignore"):
        import cma

    # It works in [-10, 10] on every axis, and on at least two axes, as the library requires.
    box = _box(model)
    middle, unit = (box.lb + box.ub) / 2, (box.ub - box.lb) / 20

    def objective(point: Array) -> float:
        return meter.objective(np.clip(middle + unit * point[: w0.size], box.lb, box.ub))

    for restarts, start in enumerate(_starts(model, w0, rng)):
        scaled = np.clip((start - middle) / np.where(unit > 0, unit, 1), -10, 10)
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
    q, mass = model.problem.y, model.problem.weight
    error = (1 - q) * one - q * zero  # P(y = 1 | x) - q
    divergence = np.maximum(xlogy(q, q / one) + xlogy(1 - q, (1 - q) / zero), 0)
    # Where the fit is nearly exact, the divergence is lost to rounding and its limit is not.
    spread, is_exact = np.sqrt(zero * one), divergence < 1e-11
    size = np.sqrt(2 * np.where(is_exact, 1, divergence))
    residual = np.where(is_exact, error / spread, np.copysign(size, error))
    rate = np.where(is_exact, spread, np.abs(error) / size)
    return np.sqrt(mass) * residual, (np.sqrt(mass) * rate)[:, None] * slopes


def _box(model: Any) -> Any:
    return optimize.Bounds(model.lower, model.upper)


def _lbfgs(model: Any) -> dict[str, Any]:
    options = {"maxcor": 60, "ftol": 1e-9, "gtol": 1e-9}
    return {"method": "L-BFGS-B", "bounds": _box(model), "options": options}


def _starts(model: Any, w0: Array, rng: Generator) -> Iterator[Array]:
    """The study's start, then fresh ones. On a perceptron, small ones serve far better."""
    yield w0
    start, model = "small" if isinstance(model, Perceptron) else "box", as_model(model)
    while True:
        yield draw_start(model, rng, start)


def _with_gradient(model: Any, meter: Meter) -> Callable[[Array], tuple[float, Array]]:
    return meter.counted(lambda w: (model.objective(w), model.gradient(w)), lambda both: both[0])


def _remembering(function: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """For libraries that ask for a value and its derivative in two calls."""
    last: dict[bytes, Any] = {}

    def remembered(w: Array) -> Any:
        if (key := w.tobytes()) not in last:
            last.clear()
            last[key] = function(w)
        return last[key]

    return remembered

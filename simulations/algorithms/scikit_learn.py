"""scikit-learn's own GaussianMixture as a peer, restarted until the budget is spent."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn.mixture import GaussianMixture

from hrem_core.model.space import Params
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem

_INITS = {"kmeans": "kmeans", "kmeans++": "k-means++", "random": "random"}


def scikit_learn(
    problem: Problem,
    params: Params,
    rng: np.random.Generator,
    start: str | None = None,
    epsilon_prime: float | None = None,
) -> None:
    """The first fit is from the study's start, and the others from the library's own.

    Each of its E-steps is a pass: one for every iteration, and a last one for the labels.
    """
    model: Any = problem.model
    kind, spread = model.emission.covariance, model.emission.spread_name
    is_matrix = model.emission.has_matrices
    precisions = np.linalg.inv(params[spread]) if is_matrix else 1 / params[spread]
    given = {
        "weights_init": params["weights"],
        "means_init": params["means"],
        "precisions_init": precisions,
    }
    while True:
        problem.require_running()
        mixture = GaussianMixture(
            model.k,
            covariance_type=kind,
            tol=(epsilon_prime or problem.settling) / len(model.x),
            reg_covar=1e-9 * model.x.var(axis=0).min(),  # below the floor of a sound fit
            max_iter=max(min(problem.budget - problem.passes - 1, 10_000), 1),
            init_params=_INITS.get(start or "") or rng.choice([*_INITS.values()]),
            random_state=int(rng.integers(2**31)),
            **given,
        )
        with warnings.catch_warnings(action="ignore"):
            try:
                mixture.fit(model.x)
            except ValueError:  # a collapse, after an unknown number of iterations
                mixture.n_iter_ = 0
        spare = problem.budget - problem.passes - 1  # the last is for the fit's evaluation
        problem.charge(max(min(mixture.n_iter_ - bool(given), spare), 0))
        if mixture.n_iter_:
            fitted = {
                "weights": mixture.weights_,
                "means": mixture.means_,
                spread: mixture.covariances_,
            }
            _settle(problem, model.space.pack(fitted))
        problem.end_call()
        given = {}


def _settle(problem: Problem, w: np.ndarray) -> None:
    """Evaluate the fit, which stands for the library's last E-step. A leading one must settle."""
    problem.begin_at(point := Point(w, math.inf), w)
    while point.value < problem.best.value and problem.passes < problem.budget:
        if problem.has_stalled(point, problem.em_step(point), math.inf):
            break

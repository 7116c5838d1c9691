"""What only the data can add to a best fit. This runs in a worker process."""

from contextlib import suppress
from typing import Any

import numpy as np

from hrem_core import run_anderson, run_em
from hrem_core.model.data import count_numbers
from hrem_core.model.packed import PackedModel
from hrem_core.models.latent.emissions import Poisson
from hrem_core.models.latent.models import LatentModel
from simulations.problems.lindsay import lindsay_gap
from simulations.storage.manifest import FitDetails

MOST_POINTS = 1200


def smallest_component(model: PackedModel, params: dict[str, Any]) -> FitDetails:
    """Whether a user's fit has a component on fewer than 3 (d + 1) rows, for d numbers a row."""
    if model.is_compiled or "degenerate" in model.functions:  # it has a rule of its own
        return FitDetails()
    least = FitDetails()
    for name, held in _rows_held(model, model.named(model.space.pack(params))).items():
        d = max(count_numbers(model.data) / held.sum(), 1)
        rows = float(held[held >= 0.5].min(initial=np.inf))  # an empty component rests on none
        if len(held) > 1 and rows < (least.few_rows or 3 * (d + 1)):
            least = FitDetails(few_rows=rows, inferred_from=name)
    return least


def _rows_held(model: PackedModel, params: dict[str, Any]) -> dict[str | None, np.ndarray]:
    """Each component's rows by the posterior; or else by each parameter that could be shares."""
    with suppress(Exception, SystemExit):  # there may be no posterior, or one of another kind
        posterior = np.asarray(model.call("posterior", params), float)
        for shares in (posterior, posterior.T):
            if shares.ndim == 2 and np.allclose(shares.sum(axis=1), 1):
                return {None: shares.sum(axis=0)}
    largest = max(model.data.values(), key=count_numbers, default=())
    rows = len(largest) if isinstance(largest, list | tuple) else (*np.shape(largest), 0)[0]
    return {
        part.name: rows * params[part.key]
        for part in model.space.parts
        if rows and part.constraint.kind == "simplex" and len(part.shape) == 1 and part.item is None
    }


def built_in_details(model: LatentModel, value: float, params: dict[str, Any]) -> FitDetails:
    """Some rows with their likeliest components, and Lindsay's bound where it applies."""
    params, data = {name: np.array(array) for name, array in params.items()}, model.dataset()
    x, posterior = data["x"], np.asarray(model.posterior(params))
    weight = data.get("sample_weight", np.ones(len(x)))
    details = FitDetails(categories=[list(map(str, names)) for names in model.categories])
    if model.is_chain:  # the beginning of the first sequence, in order
        rows = np.arange(min(data["lengths"][0], MOST_POINTS // 3))
    else:
        rows = np.random.default_rng(0).permutation(len(x))[:MOST_POINTS]
        details.weights = weight[rows].tolist()
    if not model.categories:
        details.columns = _most_telling(x, posterior)
        details.points = x[rows][:, details.columns].tolist()
        details.labels = posterior[rows].argmax(axis=1).tolist()
    if isinstance(model.emission, Poisson) and not model.is_chain and x.shape[1] == 1:
        details.possible_gain = max(value - _poisson_bound(model, params), 0.0)
    return details


def _most_telling(x: np.ndarray, posterior: np.ndarray) -> list[int]:
    """The two columns that separate the components best, and that are not the same thing twice."""
    z = (x - x.mean(axis=0)) / (x.std(axis=0) + 1e-300)
    chosen: list[int] = []
    for _ in range(min(2, x.shape[1])):
        between = ((posterior.T @ z) ** 2 / (posterior.sum(axis=0)[:, None] + 1e-300)).sum(axis=0)
        share = between / ((z**2).sum(axis=0) + 1e-9)
        share[chosen] = -1
        chosen.append(int(share.argmax()))
        z = z - np.outer(z[:, chosen[-1]], z[:, chosen[-1]] @ z) / len(z)
    return chosen


def _poisson_bound(model: LatentModel, params: dict[str, Any]) -> float:
    """A lower bound for every Poisson mixture. It is tighter from a polished fit."""
    merged, bounds = model.packed.data, []
    for polish in (run_anderson, run_em, run_anderson):
        result = polish(model, params, iterations=3000)
        params = result.params
        gap = lindsay_gap(
            merged["x"][:, 0], merged["sample_weight"], params["weights"], params["rates"][:, 0]
        )
        bounds.append(result.value - gap)
    return max(bounds)

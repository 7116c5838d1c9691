"""What only the data can add to a best fit. This runs in a worker process."""

from collections import Counter
from typing import Any

import numpy as np

from hrem_core import run_anderson, run_em
from hrem_core.contract import Array
from hrem_core.model.data import count_numbers
from hrem_core.model.iterate import Iterate
from hrem_core.model.packed import PackedModel
from hrem_core.models.latent.emissions import Gaussian, Poisson
from hrem_core.models.latent.models import LatentModel
from simulations.problems.lindsay import lindsay_gap
from simulations.storage.examined import FitDetails
from simulations.storage.records import Ends

MOST_POINTS = 1200
MOST_COLLAPSES = 20  # that are asked for their cause


def add_details(
    details: FitDetails, given: Any, model: PackedModel, best: Iterate | None, ends: Ends
) -> None:
    """`given` is the problem's model as the study names it, and `model` its packed form."""
    if isinstance(given, LatentModel):
        collapses = [end.w for end in ends if end.has_collapsed][:MOST_COLLAPSES]
        causes = Counter(_collapse_cause(given, w) for w in collapses)
        details.collapse_cause = max(causes, key=lambda c: bool(c) * causes[c], default="")
        if best is not None:
            _add_picture(details, given, best.value, model.named(best.w))
    if best is not None and model.collapse_rule and "degenerate" not in model.functions:
        _add_smallest_component(details, model, model.named(best.w))


def _collapse_cause(model: LatentModel, w: Array) -> str:
    """The rows that the thinnest component of a collapsed fit rests on, and what they share."""
    emission, x, after = model.emission, model.dataset()["x"], np.empty_like(w)
    assert isinstance(emission, Gaussian)
    if emission.covariance == "tied":
        return ""
    model.packed.kernels.step_into(w, after)  # a run keeps the last point that had a value
    params = model.packed.named(after if np.isfinite(after).all() else w)
    spreads = params[emission.spread_name]
    # The fit itself may be past evaluating, so the rows are found by their distance from it.
    units = x.std(axis=0)
    if not emission.has_matrices:
        spreads = spreads.reshape(model.k, 1, -1) * np.eye(emission.d)
    sizes, axes = np.linalg.eigh(np.nan_to_num(spreads) / np.outer(units, units))
    c = int(sizes[:, 0].argmin())
    apart = (x - params["means"][c]) / units @ axes[c]
    rows = np.flatnonzero((apart**2 / np.maximum(sizes[c], 1e-12)).sum(axis=1) < 9 + 3 * emission.d)
    if not len(rows := rows[~model.packed.is_gap[rows]]):
        return ""
    if len(rows) > 1 and (is_tied := np.ptp(x[rows], axis=0) == 0).any():
        j = int(is_tied.argmax())
        count = int((x[:, j] == x[rows[0], j]).sum())
        return f"the value {x[rows[0], j]:g} of {model.columns[j]}, which {count:,} rows share"
    row = int(rows[np.abs((x[rows] - np.median(x, axis=0)) / units).max(axis=1).argmax()])
    values = ", ".join(
        f"{name} = {v:g}" for name, v in zip(model.columns[:6], x[row], strict=False)
    )
    others = f", with {len(rows) - 1} more" if len(rows) > 1 else ""
    return f"data row {model.rows[row]:,} ({values}){others}"


def _add_smallest_component(
    details: FitDetails, model: PackedModel, params: dict[str, Any]
) -> None:
    """Whether the fit has a component on fewer than 3 (d + 1) rows, for d numbers a row."""
    for name, held in _rows_held(model, params).items():
        d = max(count_numbers(model.data) / held.sum(), 1)
        rows = float(held[held >= 0.5].min(initial=np.inf))  # an empty component rests on none
        if len(held) > 1 and rows < (details.few_rows or 3 * (d + 1)):
            details.few_rows, details.inferred_from = rows, name


def _rows_held(model: PackedModel, params: dict[str, Any]) -> dict[str | None, np.ndarray]:
    """Each component's rows by the posterior; or else by each parameter that could be shares."""
    if (shares := model.shares(params)) is not None:
        return {None: shares.sum(axis=0)}
    largest = max(model.data.values(), key=count_numbers, default=())
    rows = len(largest) if isinstance(largest, list | tuple) else (*np.shape(largest), 0)[0]
    return {
        part.name: rows * params[part.key]
        for part in model.space.parts
        if rows and part.constraint.kind == "simplex" and len(part.shape) == 1 and part.item is None
    }


def _add_picture(
    details: FitDetails, model: LatentModel, value: float, params: dict[str, Any]
) -> None:
    """Some rows with their likeliest components, and Lindsay's bound where it applies."""
    data = model.dataset()
    x = data["x"]
    weight = data.get("sample_weight", np.ones(len(x)))
    details.categories = [list(map(str, names)) for names in model.categories]
    if model.is_chain:  # the beginning of the first sequence, in order
        rows = np.arange(min(data["lengths"][0], MOST_POINTS // 3))
    else:
        rows = np.random.default_rng(0).permutation(len(x))[:MOST_POINTS]
        details.weights = weight[rows].tolist()
    if not model.categories:
        posterior = np.asarray(model.posterior(params))
        details.columns = _most_telling(x, posterior)
        details.points = x[rows][:, details.columns].tolist()
        details.labels = np.where(data.get("gaps", False), -1, posterior.argmax(1))[rows].tolist()
    if isinstance(model.emission, Poisson) and not model.is_chain and x.shape[1] == 1:
        details.possible_gain = max(value - _poisson_bound(model, params), 0.0)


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

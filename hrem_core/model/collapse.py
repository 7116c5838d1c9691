"""When a fit has collapsed: the rule for Gaussian components, and a guess for any other model."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.space import Constraint, Params

GUESS = (
    "a positive parameter vanishes while the objective falls with its logarithm, or a component "
    "with a location and a spread is a needle on a few rows"
)
VANISHED = 1e-5  # of the parameter's usual size
GONE = 1e-14  # so small that only rounding holds it up
THIN = 1e-2  # of the pooled variance within components


def is_needle(rows: Array, spreads: Array, features: int) -> bool:
    """Whether a component has fewer than 3 (d + 1) rows, and in some direction is very thin.

    `spreads` holds each component's covariance matrix, or its variances.
    """
    few, pooled = rows < 3 * (features + 1), np.tensordot(rows / rows.sum(), spreads, 1)
    return bool(few.any()) and not exceeds(spreads[few], THIN * pooled, spreads.ndim == 3)


def exceeds(spreads: Array, least: Array, are_matrices: bool) -> bool:
    """Whether every variance is the larger, in every direction."""
    if not are_matrices:
        return bool((spreads > least).all())
    try:
        np.linalg.cholesky(spreads - least)
    except np.linalg.LinAlgError:
        return False
    return True


class CollapseGuess:
    """Judges parameters by a start of the same model on the same data."""

    def __init__(
        self,
        constraints: Mapping[str, Constraint],
        start: Params,
        data: Any,
        objective: Callable[[Params], float],
    ) -> None:
        """`objective` gives NaN where the model's own raises."""
        self._start, self._objective = start, objective
        self._scales = {name: c for name, c in constraints.items() if c.is_scale}
        self._constraints = constraints
        self._rows = max((len(array) for array in float_arrays(data)), default=0)
        variances = (float(np.var(array, axis=0).max()) for array in float_arrays(data))
        self._data_variance = max(variances, default=np.inf)

    def is_spike(self, params: Params) -> bool:
        """Whether the objective would go on falling without end as a tiny variance shrinks.

        A rate or a variance whose optimum is 0 does not count: the objective levels off there.
        """
        for share, name, tiny in self._vanished(params):
            widened = [params | {name: (params[name] + more * tiny)[()]} for more in (0, 1, 3)]
            here, twice, four_times = map(self._objective, widened)
            first, second = twice - here, four_times - twice
            if not np.isfinite([here, twice, four_times]).all():
                return True
            if abs(first) > 1e-6 * (1 + abs(here)) and (share < GONE or 0 < second < 1.5 * first):
                return True
        return False

    def has_needle(self, params: Params) -> bool:
        """`is_needle`, if the parameters look like a mixture's weights, locations and spreads."""
        kinds = {name: "scale" if c.is_scale else c.name for name, c in self._constraints.items()}
        weights = [params[name] for name, kind in kinds.items() if kind == "simplex"]
        if len(weights) != 1 or weights[0].ndim != 1 or not self._rows:
            return False
        own = [name for name in kinds if params[name].shape[:1] == weights[0].shape]
        spreads = [name for name in own if kinds[name] == "scale"]
        if len(spreads) != 1 or "real" not in map(kinds.get, own):
            return False
        spread, is_matrix = params[spreads[0]], self._constraints[spreads[0]].kind == "covariance"
        if spread.ndim > 3 or (spread.ndim == 3) != is_matrix:
            return False
        if not is_matrix and re.fullmatch(r"sds?|std\w*|sigmas?|scales?", spreads[0].lower()):
            spread = spread**2
        return is_needle(weights[0] * self._rows, spread, (1, *spread.shape[1:])[-1])

    def explains_failure(self, params: Params) -> bool:
        """Whether these parameters are where a sound step gives NaN or raises."""
        edges = (_is_at_edge(np.asarray(self._start[n], float), v) for n, v in params.items())
        return any(edges) or self.has_vanished(params)

    def has_vanished(self, params: Params) -> bool:
        return any(True for _ in self._vanished(params))

    def _vanished(self, params: Params) -> Iterator[tuple[float, str, Array]]:
        """For each vanished array: the share left, its name, and the part of it that is tiny."""
        for name, constraint in self._scales.items():
            first, value = (np.asarray(p[name], float) for p in (self._start, params))
            if not value.size or not np.isfinite(value).all():
                continue
            if constraint.kind == "covariance":
                shares, part = self._narrow_directions(first, value)
            else:
                is_scale = (constraint.low >= 0) & (first > 0)
                shares = np.where(is_scale, np.abs(value) / self._usual(first), 1.0)
                part = value * (shares < VANISHED)
            if shares.min() < VANISHED:
                yield shares.min(), name, part

    def _narrow_directions(self, first: Array, value: Array) -> tuple[Array, Array]:
        units = np.sqrt(self._usual(np.diagonal(first, axis1=-2, axis2=-1)))
        units = units[..., :, None] * units[..., None, :]
        sizes, directions = np.linalg.eigh(value / units)
        narrow = sizes * (np.abs(sizes) < VANISHED)
        return np.abs(sizes), units * ((directions * narrow[..., None, :]) @ directions.mT)

    def _usual(self, first: Array) -> Array:
        """The start's size, or the data's variance if the start is far wider than that."""
        return np.clip(self._data_variance, 1e-6 * first, first) + 1e-300


def _is_at_edge(first: Array, last: Any) -> bool:
    """Whether a probability has reached 0 or 1, or a logarithm or an inverse has run away."""
    if not first.size:
        return False
    inside = (first > 0) & (first < 1)
    is_distribution = first.ndim > 0 and np.allclose(np.sum([first, last], axis=-1), 1)
    at_one = np.abs(last - 1.0) < (0 if is_distribution else 1e-14)
    has_run_away = np.isinf(last) | ((first > 0) & (last > 1e12 * first))
    return bool(np.any(has_run_away | (inside & ((np.abs(last) < 1e-100) | at_one))))


def float_arrays(value: Any) -> Iterator[Array]:
    """The arrays of floats in a model's data, those in DataFrames too."""
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from float_arrays(part)
    elif hasattr(value, "select_dtypes"):
        yield from float_arrays(value.select_dtypes("floating").to_numpy())
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 1:
        yield from [value] if np.isfinite(value).all() else []

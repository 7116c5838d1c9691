"""Mixtures and hidden Markov models as users see them: ordinary models, on their own data."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.data import Data
from hrem_core.model.space import Params
from hrem_core.models.latent.bound import BoundChain, BoundMixture
from hrem_core.models.latent.emissions import MOST_COMPONENTS, require_enough_data
from hrem_core.models.latent.rows import read_emission, read_rows
from hrem_core.support.arguments import finite_array, require_all, whole_number


class LatentModel:
    """A mixture of any emission. Each method works on the model's own data unless given others.

    Attributes
    ----------
    constraints : dict
        The constraint of each parameter.
    columns, categories : tuple
        The names of the features; and for categorical data, each one's answers in the order of
        the last axis of `probabilities`.
    rows : array
        The number of each row in the user's table, from 1.
    observations : float or None
        The number of rows that BIC counts. Weights that are not whole numbers give none.
    """

    is_chain = False

    def __init__(
        self, x: Any, k: int, emission: str, covariance: str, weight: Any, lengths: Any = None
    ) -> None:
        is_chain = self.is_chain
        self._bind = BoundChain if is_chain else BoundMixture
        self.k = whole_number("states" if is_chain else "components", k, 1, MOST_COMPONENTS)
        self.emission = read_emission(x, emission, covariance)
        self._data = read_rows(x, self.emission, is_chain)
        x = self._data["x"]
        self.rows = np.arange(1, len(x) + 1)
        self.columns, self.categories = self.emission.columns, self.emission.categories
        parameters = self._bind.parameters(self.emission, self.k)
        self.constraints = {name: word for name, (word, _) in parameters.items()}
        if is_chain:
            self._data["lengths"] = lengths = _checked_lengths(lengths, len(x))
        weights = np.ones(len(lengths if is_chain else x))
        if weight is not None:
            self._data["sample_weight"] = weights = finite_array("weight", weight, weights.shape)
            require_all(weights >= 0, "weight", weights, "must not be negative")
            if not weights.any():
                raise InputError("weight must not be all zero")
        by_row = np.repeat(weights, lengths) if is_chain else weights
        # A gap, or a row with no answer, is no observation.
        is_seen = (x >= 0).any(axis=1) if self.categories else ~self._data.get("gaps", np.False_)
        self.row_weights = by_row = by_row * is_seen
        if not by_row.any():
            raise InputError("every row is empty, or has the weight 0")
        self.observations = float(by_row.sum()) if (weights % 1 == 0).all() else None
        require_enough_data(self.emission, x, by_row, self.k, is_chain)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("packed", "_whole")}

    @property
    def free_parameters(self) -> int:
        """The number of parameters that BIC counts."""
        return (self.k**2 if self.is_chain else self.k) - 1 + self.emission.free_parameters(self.k)

    @property
    def merges_rows(self) -> bool:
        """Whether the algorithms work on the distinct rows only, as for counts and answers."""
        return self.emission.cells != "numbers" and not self.is_chain

    def dataset(self) -> Data:
        """Return a copy of the data: `x`, and `lengths` and `sample_weight` where they apply.

        `gaps` marks the empty rows of a chain of numbers, at which `x` holds only a placeholder.
        """
        return {name: array.copy() for name, array in self._data.items()}

    def start(
        self, rng: np.random.Generator, data: Data | None = None, kind: str = "mix"
    ) -> Params:
        """Return starting parameters from "kmeans", "kmeans++", "random", or a "mix" of those."""
        (bound := self._on(data)).require_start(kind)
        return bound.named(bound.draw(rng, kind))

    def objective(self, params: Params, data: Data | None = None) -> float:
        """Return the negative log-likelihood, summed over the rows, with its constants."""
        bound = self._on(data)
        return bound.kernels.objective(bound.space.pack(params))

    def step(self, params: Params, data: Data | None = None) -> Params:
        """Return the parameters after one EM iteration."""
        bound = self._on(data)
        bound.kernels.step_into(bound.space.pack(params), out := np.empty(bound.space.size))
        return bound.named(out)

    def posterior(self, params: Params, data: Data | ArrayLike | None = None) -> Array:
        """Return each row's probability of each component or state, with shape (rows, k).

        `data` may be new rows, as an array or a DataFrame; for a chain, they are one sequence.
        """
        if data is not None and not isinstance(data, dict):
            data = read_rows(data, self.emission, self.is_chain)
        bound = self._on(data)
        return bound.posterior(bound.space.pack(params))

    def m_step(self, posterior: Array, data: Data | None = None) -> Params:
        """Return the parameters that fit a posterior of shape (rows, k) best."""
        bound = self._on(data)
        return bound.named(bound.m_step(posterior))

    def simulate(self, params: Params, data: Data | None, rng: np.random.Generator) -> Data:
        """Return data drawn from these parameters, of the same size and with no weights."""
        bound = self._on(data)
        x = self.emission.sample(params, bound.labels(params, rng), bound.x, rng)
        drawn = bound.data | {"x": x}
        if "sample_weight" in drawn:
            drawn["sample_weight"] = np.ones(len(drawn["sample_weight"]))
        return drawn

    def degenerate(self, params: Params, data: Data | None = None) -> bool:
        """Return whether a Gaussian component has collapsed onto a few rows."""
        bound = self._on(data)
        return bound.has_collapsed(w := bound.space.pack(params), w)

    @cached_property
    def packed(self) -> BoundMixture:
        """The form that the algorithms use."""
        return self._bind(self.emission, self.k, self.merged()) if self.merges_rows else self._whole

    def merged(self) -> Data:
        """Return a mixture's distinct rows, with their frequencies."""
        x = np.ascontiguousarray(self._data["x"])
        rows = x.view(np.dtype((np.void, x.strides[0]))).ravel()
        _, first, group = np.unique(rows, return_index=True, return_inverse=True)
        weight = np.bincount(group, self._data.get("sample_weight"))
        return {"x": x[first][weight > 0], "sample_weight": weight[weight > 0].astype(float)}

    @cached_property
    def _whole(self) -> BoundMixture:
        return self._bind(self.emission, self.k, self._data)

    def _on(self, data: Data | None) -> BoundMixture:
        is_own = data is None or (
            data.keys() == self._data.keys()
            and all(np.array_equal(data[name], own) for name, own in self._data.items())
        )
        if data is None or is_own:
            return self._whole
        if np.ndim(data["x"]) != 2 or np.shape(data["x"])[1] != len(self.columns):
            raise InputError(f'data["x"] must have {len(self.columns)} columns, as the model has')
        if self.is_chain:
            data = data | {"lengths": _checked_lengths(data.get("lengths"), len(data["x"]))}
        if self.categories and np.max(data["x"]) >= self.emission.levels:
            raise InputError(
                f'data["x"] must hold indices of categories, below {self.emission.levels}'
            )
        return self._bind(self.emission, self.k, data)


def _checked_lengths(lengths: Any, rows: int) -> np.ndarray:
    given = finite_array("lengths", [rows] if lengths is None else lengths, (None,))
    require_all((given >= 1) & (given % 1 == 0), "lengths", given, "must be whole and at least 1")
    if given.sum() != rows:
        raise InputError(f"lengths sum to {given.sum():,.0f}, and x has {rows:,} rows")
    return given.astype(np.int64)


class GaussianMixture(LatentModel):
    """A mixture of Gaussians, with `weights`, `means`, and `covariances` or `variances`.

    Parameters
    ----------
    x : array or DataFrame of shape (rows, features)
    components : int
    covariance : "full", "tied", "diag" or "spherical"
    weight : array of shape (rows,), optional
        How often each row occurs.
    """

    def __init__(
        self,
        x: ArrayLike,
        components: int = 3,
        covariance: str = "full",
        weight: ArrayLike | None = None,
    ) -> None:
        super().__init__(x, components, "gaussian", covariance, weight)


class PoissonMixture(LatentModel):
    """A mixture of independent Poisson counts. Its parameters are `weights` and `rates`.

    Parameters
    ----------
    x : array or DataFrame of shape (rows,) or (rows, features)
    components : int
    weight : array of shape (rows,), optional
        How often each row occurs.
    """

    def __init__(self, x: ArrayLike, components: int = 3, weight: ArrayLike | None = None) -> None:
        super().__init__(x, components, "poisson", "full", weight)


class LatentClasses(LatentModel):
    """A mixture of independent categorical answers, with `weights` and `probabilities`.

    `probabilities` has shape (components, items, most categories), with zeros for the categories
    that an item lacks.

    Parameters
    ----------
    x : array or DataFrame of shape (rows, items)
        Numbers or text. None and NaN are missing answers.
    components : int
    weight : array of shape (rows,), optional
        How often each row occurs.
    """

    def __init__(self, x: ArrayLike, components: int = 3, weight: ArrayLike | None = None) -> None:
        super().__init__(x, components, "categorical", "full", weight)


class HiddenMarkovModel(LatentModel):
    """A hidden Markov model. Its parameters are `start`, `transitions` and those of its emission.

    Parameters
    ----------
    x : array or DataFrame of shape (rows,) or (rows, features)
        The sequences, one after another. A row of NaN or None is a gap: time passes unobserved.
    states : int
    emission : "gaussian", "poisson" or "categorical"
    lengths : list of int, optional
        The rows of each sequence. By default there is one sequence.
    covariance : "full", "tied", "diag" or "spherical"
        For Gaussian emissions.
    weight : array, optional
        How often each sequence occurs.
    """

    is_chain = True

    def __init__(
        self,
        x: ArrayLike,
        states: int = 3,
        emission: str = "gaussian",
        lengths: ArrayLike | None = None,
        covariance: str = "full",
        weight: ArrayLike | None = None,
    ) -> None:
        super().__init__(x, states, emission, covariance, weight, lengths)

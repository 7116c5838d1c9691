"""What each kind of emission means outside the compiled code: its data, parameters and samples."""

import math
from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
from scipy.special import gammaln

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.space import Params

FULL, TIED, DIAG, SPHERICAL, POISSON, CATEGORICAL = range(6)  # what the compiled code branches on
COVARIANCES = {"full": FULL, "tied": TIED, "diag": DIAG, "spherical": SPHERICAL}
MOST_COMPONENTS = 64
MOST_NUMBERS = 200_000_000  # rows * (columns + components)


class Emission(ABC):
    """A kind of emission on named columns."""

    kind: int
    cells: Literal["numbers", "counts", "answers"]  # what its columns hold
    has_matrices = False
    collapse_rule = ""  # how a degenerate fit is told; empty if it cannot collapse
    blur = 0.05  # the least share of a row that a start spreads evenly: EM leaves 0 slowly

    def __init__(
        self, columns: tuple[str, ...], categories: tuple[tuple[Any, ...], ...], covariance: str
    ) -> None:
        self.columns, self.categories, self.covariance = columns, categories, covariance
        self.d, self.levels = len(columns), max(map(len, categories), default=0)

    @abstractmethod
    def parameters(self, k: int) -> dict[str, tuple[str, tuple[int, ...]]]:
        """Each parameter's constraint and shape."""

    @abstractmethod
    def sample(self, params: Params, labels: Any, like: Any, rng: np.random.Generator) -> Any:
        """A row from each label's component, in the place of the rows `like`."""

    def free_parameters(self, k: int) -> int:
        return sum(math.prod(shape) for _, shape in self.parameters(k).values())

    def units(self, scale: Array) -> dict[str, Array]:
        """The size of each parameter that has units, from that of each column."""
        return {}

    def constant(self, x: Array, weight: Array) -> float:
        """The part of the objective that no parameter changes."""
        return 0.0

    def rows_needed(self, k: int, is_chain: bool) -> int:
        """With fewer distinct rows, every fit is degenerate."""
        return 1 if is_chain else k


class Gaussian(Emission):
    cells, blur = "numbers", 0.0
    collapse_rule = (
        "a variance is below 1e-8 of the data's, or a component is a needle: it has fewer than "
        "6 (d + 1) rows, in some direction less than 1% of the pooled variance, and gains no more "
        "than a chance group of so many rows would"
    )

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.kind = COVARIANCES[self.covariance]
        self.has_matrices = self.kind in (FULL, TIED)
        self.spread_name = "covariances" if self.has_matrices else "variances"

    def parameters(self, k: int) -> dict[str, tuple[str, tuple[int, ...]]]:
        d, word = self.d, "covariance" if self.has_matrices else "positive"
        shape = {FULL: (k, d, d), TIED: (d, d), DIAG: (k, d), SPHERICAL: (k,)}[self.kind]
        return {"means": ("real", (k, d)), self.spread_name: (word, shape)}

    def sample(self, params: Params, labels: Any, like: Any, rng: np.random.Generator) -> Any:
        k, spread, x = (
            len(params["means"]),
            params[self.spread_name],
            rng.standard_normal(like.shape),
        )
        if not self.has_matrices:
            spread = np.reshape(spread, (k, 1, -1)) * np.eye(self.d)
        for c, factor in enumerate(
            np.linalg.cholesky(np.broadcast_to(spread, (k, self.d, self.d)))
        ):
            x[labels == c] = params["means"][c] + x[labels == c] @ factor.T
        return x

    def free_parameters(self, k: int) -> int:
        d, triangle = self.d, self.d * (self.d + 1) // 2
        return k * d + {FULL: k * triangle, TIED: triangle, DIAG: k * d, SPHERICAL: k}[self.kind]

    def units(self, scale: Array) -> dict[str, Array]:
        square = np.outer(scale, scale) if self.has_matrices else scale**2
        return {
            "means": scale,
            self.spread_name: square.mean() if self.kind == SPHERICAL else square,
        }

    def rows_needed(self, k: int, is_chain: bool) -> int:
        return {FULL: k * (self.d + 1), TIED: k + self.d}.get(self.kind, 2 * k)

    def spread_of(self, x: Array, weight: Array) -> Array:
        """The data's covariance matrix or variances, shaped like a component's."""
        apart = x - weight @ x / weight.sum()
        if self.has_matrices:
            return (apart.T * weight) @ apart / weight.sum()
        variances = weight @ apart**2 / weight.sum()
        return variances if self.kind == DIAG else variances.mean()


class Poisson(Emission):
    kind, cells = POISSON, "counts"

    def parameters(self, k: int) -> dict[str, tuple[str, tuple[int, ...]]]:
        return {"rates": ("nonnegative", (k, self.d))}

    def sample(self, params: Params, labels: Any, like: Any, rng: np.random.Generator) -> Any:
        return rng.poisson(params["rates"][labels])

    def units(self, scale: Array) -> dict[str, Array]:
        return {"rates": scale}

    def constant(self, x: Array, weight: Array) -> float:
        return float(weight @ gammaln(x + 1.0).sum(axis=1))


class Categorical(Emission):
    kind, cells = CATEGORICAL, "answers"

    def parameters(self, k: int) -> dict[str, tuple[str, tuple[int, ...]]]:
        return {"probabilities": ("simplex", (k, self.d, self.levels))}

    def sample(self, params: Params, labels: Any, like: Any, rng: np.random.Generator) -> Any:
        """Answers are missing where those of `like` are."""
        return np.where(like < 0, -1, draw_categories(params["probabilities"][labels], rng))

    def free_parameters(self, k: int) -> int:
        return k * sum(len(names) - 1 for names in self.categories)


EMISSIONS: dict[str, type[Emission]] = {
    "gaussian": Gaussian,
    "poisson": Poisson,
    "categorical": Categorical,
}


def draw_categories(probabilities: Array, rng: np.random.Generator) -> np.ndarray:
    """One index for each distribution along the last axis."""
    edges = probabilities.cumsum(axis=-1)
    return (edges <= rng.random((*edges.shape[:-1], 1)) * edges[..., -1:]).sum(axis=-1)


def require_enough_data(
    emission: Emission, x: np.ndarray, weight: Array, k: int, is_chain: bool
) -> None:
    """Refuse data on which every fit would be degenerate, or that would not fit in memory."""
    d, used = x.shape[1], x[weight > 0]
    numbers = len(x) * (k + (sum(map(len, emission.categories)) or d))
    if numbers > MOST_NUMBERS:
        raise InputError(
            f"rows * (columns + components) is {numbers:,}, and the limit is {MOST_NUMBERS:,}; "
            "take a sample of the rows"
        )
    if isinstance(emission, Gaussian) and not (varies := np.ptp(used, axis=0) > 0).all():
        raise InputError(
            f"column {emission.columns[np.argmin(varies)]!r} is constant; leave it out"
        )
    needed = emission.rows_needed(k, is_chain)
    distinct = len(np.unique(used[: 20 * needed], axis=0))
    if distinct < needed and (distinct := len(np.unique(used, axis=0))) < needed:
        raise InputError(
            f"the columns {', '.join(emission.columns[:8])} have {distinct} distinct rows, and "
            f"{k} components need {needed}; choose fewer components, or add data"
        )
    if emission.has_matrices:
        apart = used - used.mean(axis=0)
        own_part = np.abs(np.diagonal(np.linalg.qr(apart / np.linalg.norm(apart, axis=0), "r")))
        if own_part.min() < 1e-6:
            raise InputError(
                f"column {emission.columns[np.argmax(own_part < 1e-6)]!r} is collinear with those "
                'before it (a linear function of them); leave it out, or choose covariance "diag"'
            )

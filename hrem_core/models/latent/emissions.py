"""What each kind of emission means outside the compiled code: its data, parameters and samples."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from hrem_core.model.collapse import exceeds, is_needle
from hrem_core.model.space import Params
from hrem_core.models.latent.layout import CATEGORICAL, DIAG, FULL, KINDS, POISSON, SPHERICAL, TIED

MOST_COMPONENTS = 64
MOST_FEATURES = 1000  # also the limit on the categories of all items together
MOST_CORRELATED = 100  # features, with full or tied covariances
MOST_NUMBERS = 200_000_000  # rows * (columns + components)
FLOOR = 1e-8  # of the data's variance
DEGENERATE = (
    "a variance is below 1e-8 of the data's, or a component has fewer than 3 (d + 1) rows and, in "
    "some direction, less than 1% of the pooled variance"
)


@dataclass(frozen=True)
class Emission:
    """A kind of emission on named columns."""

    kind: int
    columns: tuple[str, ...]
    categories: tuple[tuple[Any, ...], ...] = ()

    @property
    def is_gaussian(self) -> bool:
        return self.kind <= SPHERICAL

    @property
    def levels(self) -> int:
        return max(map(len, self.categories), default=0)

    def parameters(self, k: int) -> dict[str, tuple[str, tuple[int, ...]]]:
        """Each parameter's constraint and shape."""
        d = len(self.columns)
        if self.kind == POISSON:
            return {"rates": ("nonnegative", (k, d))}
        if not self.is_gaussian:
            return {"probabilities": ("simplex", (k, d, self.levels))}
        spread = {FULL: (k, d, d), TIED: (d, d), DIAG: (k, d), SPHERICAL: (k,)}[self.kind]
        name, word = (
            ("covariances", "covariance") if self.kind <= TIED else ("variances", "positive")
        )
        return {"means": ("real", (k, d)), name: (word, spread)}

    def free_parameters(self, k: int) -> int:
        d = len(self.columns)
        if self.kind == CATEGORICAL:
            return k * sum(len(names) - 1 for names in self.categories)
        triangle = d * (d + 1) // 2
        return (
            k * d
            + {FULL: k * triangle, TIED: triangle, DIAG: k * d, SPHERICAL: k, POISSON: 0}[self.kind]
        )

    def matrices(self, params: Params) -> Array:
        """A full covariance matrix for each Gaussian component."""
        k, d = params["means"].shape
        if self.kind <= TIED:
            return np.broadcast_to(params["covariances"], (k, d, d))
        return np.reshape(params["variances"], (k, 1, -1)) * np.eye(d)

    def sample(
        self, params: Params, labels: np.ndarray, like: Any, rng: np.random.Generator
    ) -> Any:
        """A row from each label's component. Answers are missing where those of `like` are."""
        if self.kind == POISSON:
            return rng.poisson(params["rates"][labels])
        if self.kind == CATEGORICAL:
            return np.where(like < 0, -1, draw_categories(params["probabilities"][labels], rng))
        x = rng.standard_normal(like.shape)
        for c, factor in enumerate(np.linalg.cholesky(self.matrices(params))):
            x[labels == c] = params["means"][c] + x[labels == c] @ factor.T
        return x

    def spread_of(self, x: Array, weight: Array) -> Array:
        """The data's covariance matrix or variances, shaped like a component's."""
        apart = x - weight @ x / weight.sum()
        if self.kind <= TIED:
            return (apart.T * weight) @ apart / weight.sum()
        variances = weight @ apart**2 / weight.sum()
        return variances if self.kind == DIAG else variances.mean()

    def is_degenerate(self, params: Params, rows: Array, spread: Array) -> bool:
        """The rule in DEGENERATE. `rows` is each component's expected number of rows."""
        own = params["covariances" if self.kind <= TIED else "variances"]
        if not np.isfinite(own).all() or not exceeds(own, FLOOR * spread, self.kind <= TIED):
            return True
        return self.kind != TIED and is_needle(rows, own, len(self.columns))


def draw_categories(probabilities: Array, rng: np.random.Generator) -> np.ndarray:
    """One index for each distribution along the last axis."""
    edges = probabilities.cumsum(axis=-1)
    return (edges <= rng.random((*edges.shape[:-1], 1)) * edges[..., -1:]).sum(axis=-1)


def read_emission(x: Any, emission: str, covariance: str) -> tuple[Emission, np.ndarray]:
    """The emission that fits these data, and the data as numbers or as indices of categories."""
    if emission not in ("gaussian", *KINDS[POISSON:]):
        raise unknown_name("emission", str(emission), ("gaussian", *KINDS[POISSON:]))
    if covariance not in KINDS[:POISSON]:
        raise unknown_name("covariance", str(covariance), KINDS[:POISSON])
    kind = KINDS.index(covariance if emission == "gaussian" else emission)
    try:
        table = np.asarray(x)
    except ValueError:
        raise InputError("x must be a table whose rows are all as long") from None
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or not table.size:
        raise InputError(
            f"x must be a table of at least one row and column, not of shape {table.shape}"
        )
    names = tuple(map(str, getattr(x, "columns", range(table.shape[1]))))
    most = MOST_CORRELATED if kind <= TIED else MOST_FEATURES
    if len(names) > most:
        remedy = 'choose fewer, or covariance "diag"' if kind <= TIED else "choose fewer"
        raise InputError(f"x has {len(names):,} columns, and the limit is {most:,}; {remedy}")
    if kind != CATEGORICAL:
        columns = [
            _numbers(name, column, kind) for name, column in zip(names, table.T, strict=True)
        ]
        return Emission(kind, names), np.column_stack(columns)
    categories, codes = zip(*map(_categories, table.T), strict=True)
    sizes = [len(found) for found in categories]
    if not min(sizes):
        raise InputError(f"column {names[np.argmin(sizes)]!r} has no answers; leave it out")
    if sum(sizes) > MOST_FEATURES:
        raise InputError(
            f"the columns have {sum(sizes):,} categories, and the limit is {MOST_FEATURES:,}; "
            f"leave out or group column {names[np.argmax(sizes)]!r}, which has {max(sizes):,}"
        )
    return Emission(kind, names, categories), np.column_stack(codes)


def _numbers(name: str, column: np.ndarray, kind: int) -> Array:
    try:
        values = column.astype(float)
    except (TypeError, ValueError):
        raise InputError(
            f"column {name!r} holds text; leave it out, or fit latent classes"
        ) from None
    if not (np.abs(values) <= 1e100).all():
        raise InputError(f"column {name!r} has a missing, infinite or huge value; drop that row")
    if kind == POISSON and (wrong := (values < 0) | (values != values.round())).any():
        raise InputError(
            f"column {name!r} holds {values[wrong][0]:g}, which is not a count; correct it, or "
            "choose a Gaussian model"
        )
    return values


def _categories(column: np.ndarray) -> tuple[tuple[Any, ...], np.ndarray]:
    """The distinct answers in order, numbers before text, and each row's index or -1."""
    import pandas as pd

    def rank(answer: Any) -> tuple[float, str]:
        try:
            return float(answer), ""
        except (TypeError, ValueError):
            return math.inf, str(answer).casefold()

    codes, found = pd.factorize(column)
    answers = found.tolist()
    order = sorted(range(len(answers)), key=lambda j: rank(answers[j]))
    return tuple(answers[j] for j in order), np.append(np.argsort(order), -1)[codes].astype(
        np.int64
    )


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
    if emission.is_gaussian and not (varies := np.ptp(used, axis=0) > 0).all():
        raise InputError(
            f"column {emission.columns[np.argmin(varies)]!r} is constant; leave it out"
        )
    needed = {FULL: k * (d + 1), TIED: k + d, DIAG: 2 * k, SPHERICAL: 2 * k}.get(
        emission.kind, 1 if is_chain else k
    )
    distinct = len(np.unique(used[: 20 * needed], axis=0))
    if distinct < needed and (distinct := len(np.unique(used, axis=0))) < needed:
        raise InputError(
            f"the columns {', '.join(emission.columns[:8])} have {distinct} distinct rows, and "
            f"{k} components need {needed}; choose fewer components, or add data"
        )
    if emission.kind <= TIED:
        apart = used - used.mean(axis=0)
        own_part = np.abs(np.diagonal(np.linalg.qr(apart / np.linalg.norm(apart, axis=0), "r")))
        if own_part.min() < 1e-6:
            raise InputError(
                f"column {emission.columns[np.argmax(own_part < 1e-6)]!r} is collinear with those "
                'before it (a linear function of them); leave it out, or choose covariance "diag"'
            )

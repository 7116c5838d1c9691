"""From an array or a DataFrame to the rows that a mixture or a chain works on."""

import math
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from hrem_core.model.data import Data
from hrem_core.models.latent.emissions import COVARIANCES, EMISSIONS, Emission

MOST_FEATURES = 1000  # also the limit on the categories of all items together
MOST_CORRELATED = 100  # features, with full or tied covariances


def read_emission(x: Any, emission: str, covariance: str) -> Emission:
    """The emission that fits these data."""
    if emission not in EMISSIONS:
        raise unknown_name("emission", str(emission), EMISSIONS)
    if covariance not in COVARIANCES:
        raise unknown_name("covariance", str(covariance), COVARIANCES)
    table, kind = _table(x), EMISSIONS[emission]
    names = tuple(map(str, getattr(x, "columns", range(table.shape[1]))))
    plain = kind(names, (), covariance)
    if len(names) > (most := MOST_CORRELATED if plain.has_matrices else MOST_FEATURES):
        remedy = 'choose fewer, or covariance "diag"' if plain.has_matrices else "choose fewer"
        raise InputError(f"x has {len(names):,} columns, and the limit is {most:,}; {remedy}")
    if kind.cells != "answers":
        return plain
    categories = tuple(map(_categories, table.T))
    sizes = [len(found) for found in categories]
    if not min(sizes):
        raise InputError(f"column {names[np.argmin(sizes)]!r} has no answers; leave it out")
    if sum(sizes) > MOST_FEATURES:
        raise InputError(
            f"the columns have {sum(sizes):,} categories, and the limit is {MOST_FEATURES:,}; "
            f"leave out or group column {names[np.argmax(sizes)]!r}, which has {max(sizes):,}"
        )
    return kind(names, categories, covariance)


def read_rows(x: Any, emission: Emission, is_chain: bool) -> Data:
    """`x` as numbers or as indices of categories, and the `gaps` of a chain of numbers."""
    table, names = _table(x), emission.columns
    given = tuple(map(str, getattr(x, "columns", names)))
    if given != names and names != tuple(map(str, range(len(names)))):  # both have names
        if lacking := [name for name in names if name not in given]:
            raise InputError(f"x has no column {lacking[0]!r}, which the model has")
        table = table[:, [given.index(name) for name in names]]
    if table.shape[1] != len(names):
        raise InputError(f"x must have the shape (rows, {len(names)}), not {np.shape(x)}")
    if emission.categories:
        return {"x": np.column_stack([*map(_indices, names, table.T, emission.categories)])}
    values = np.column_stack([*map(_numbers, names, table.T)])
    gaps = np.isnan(values).all(axis=1) & is_chain
    values[gaps] = np.nan_to_num(values[gaps.argmin()])  # any row will do: it gets no weight
    for name, column in zip(names, values.T, strict=True):
        if not (np.abs(column) <= 1e100).all():
            raise InputError(
                f"column {name!r} has a missing, infinite or huge value; drop that row"
            )
        if emission.cells == "counts" and (wrong := (column < 0) | (column % 1 != 0)).any():
            raise InputError(
                f"column {name!r} holds {column[wrong][0]:g}, which is not a count; correct it, or "
                "choose a Gaussian model"
            )
    return {"x": values, "gaps": gaps} if gaps.any() else {"x": values}


def _table(x: Any) -> np.ndarray:
    try:
        table = np.asarray(x)
    except ValueError:
        raise InputError("x must be a table whose rows are all as long") from None
    table = table[:, None] if table.ndim == 1 else table
    if table.ndim != 2 or not table.size:
        raise InputError(
            f"x must be a table of at least one row and column, not of shape {table.shape}"
        )
    return table


def _numbers(name: str, column: np.ndarray) -> Array:
    try:
        return column.astype(float)
    except (TypeError, ValueError):
        raise InputError(
            f"column {name!r} holds text; leave it out, or fit latent classes"
        ) from None


def _categories(column: np.ndarray) -> tuple[Any, ...]:
    """The distinct answers in order, numbers before text."""
    import pandas as pd

    def rank(answer: Any) -> tuple[float, str, str]:
        try:
            return float(answer), "", str(answer)
        except (TypeError, ValueError):
            return math.inf, str(answer).casefold(), str(answer)

    return tuple(sorted(pd.factorize(column)[1].tolist(), key=rank))


def _indices(name: str, column: np.ndarray, categories: tuple[Any, ...]) -> np.ndarray:
    """Each row's place among the categories, or -1 for a missing answer."""
    import pandas as pd

    codes, found = pd.factorize(column)
    if unknown := [answer for answer in found.tolist() if answer not in categories]:
        raise InputError(
            f"column {name!r} holds {unknown[0]!r}, and the model knows only {list(categories)}"
        )
    return np.array([*map(categories.index, found.tolist()), -1], np.int64)[codes]

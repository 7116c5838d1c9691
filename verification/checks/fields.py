"""Reading a case's fields, which may come from a file that someone has edited."""

from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from hrem_core.contract import Array

Case: TypeAlias = dict[str, Any]


def require(condition: Any, what: str) -> None:
    """Refuse a case on which a check's reasoning does not hold."""
    if not np.all(condition):
        raise ValueError(what)


def number(case: Case, key: str, least: float = -1e100, most: float = 1e100) -> float:
    """A number within limits."""
    if not isinstance(case[key], int | float) or not least <= case[key] <= most:
        raise ValueError(f"{key} must be a number from {least:g} to {most:g}")
    return float(case[key])


def array(case: Case, key: str, shape: tuple[int, ...], least: Any, most: Any) -> Array:
    """An array within limits. In `shape`, 0 stands for any length up to 1,000."""
    values = np.array(case[key], dtype=float)
    lengths = zip(values.shape, shape, strict=False)
    if values.ndim != len(shape) or not all(0 < n <= 1000 and m in (0, n) for n, m in lengths):
        raise ValueError(f"{key} has the wrong shape, {values.shape}")
    if not np.all((least <= values) & (values <= most)):
        raise ValueError(f"{key} holds a value that is out of range, or is no number")
    return values


def choice(case: Case, key: str, names: Collection[str]) -> str:
    """One of the names."""
    if case[key] not in names:
        raise ValueError(f"{key} must be one of {', '.join(names)}")
    return str(case[key])

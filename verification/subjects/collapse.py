"""Telling a collapse from a fault, once a step has gone wrong.

A sound step can leave a healthy fit and land on a singular one, so the point that it left does
not decide the matter alone.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from hrem_core.contract import Array
from verification.check import NotJudged, Violation
from verification.strategies import rules
from verification.strategies.emissions import Arrays
from verification.subjects.moves import is_symmetric, simplex_axes
from verification.subjects.subject import Subject

VANISHED = 1e-6


def explains(
    subject: Subject, start: Arrays, before: Arrays, after: Arrays, data: Arrays, broke: bool
) -> bool:
    """Whether a collapse explains a step that `broke` (gave nothing usable), or that rose."""
    # A NaN is no evidence of a collapse, whatever a comparison with it says.
    after = {key: np.where(np.isnan(after[key]), before[key], after[key]) for key in after}
    with suppress(Violation, NotJudged):
        if _drops_data(subject, before, after, data):
            return False
    with suppress(Violation):  # it need not cope with what a broken step returns
        if subject.calls_degenerate(after, data):
            return True
    if subject.is_ready:
        return (broke or rules.is_narrow(after, data)) and rules.is_collapsing(before, data)
    pairs = [(start[key], after[key]) for key in start if after[key].dtype.kind == "f"]
    pairs = [(first, last) for first, last in pairs if first.size]
    spread = max((np.var(array, axis=0).max() for array in _float_arrays(data)), default=np.inf)
    return any(
        _has_vanished(first, last, spread) or (broke and _is_at_edge(first, last))
        for first, last in pairs
    )


def _drops_data(subject: Subject, before: Arrays, after: Arrays, data: Arrays) -> bool:
    """Whether the step zeroed a probability that the objective needed: rare, and not empty."""
    zeroed = {
        key: value * (after[key] != 0) for key, value in before.items() if simplex_axes(value)
    }
    value = subject.value(before, data)
    return 1e-8 * (1 + abs(value)) < subject.value(before | zeroed, data) - value < np.inf


def _has_vanished(first: Array, last: Array, spread: float) -> bool:
    """For an unknown model: whether what may be a variance or a precision has run away."""
    if _is_distribution(first, last) or not np.isfinite(last).all():
        return False
    if is_symmetric(first) and is_symmetric(last) and np.linalg.eigvalsh(first).min() > 0:
        lowest, highest = np.linalg.eigvalsh(last)[..., [0, -1]].T
        if np.any(np.abs(lowest) < VANISHED * highest):
            return True
        first, last = (np.diagonal(matrix, axis1=-2, axis2=-1) for matrix in (first, last))
    if first.min() <= 0:
        return False
    usual = np.clip(spread, VANISHED * first, first)
    return bool(np.any((np.abs(last) < VANISHED * usual) | (last > first / VANISHED**2)))


def _is_at_edge(first: Array, last: Array) -> bool:
    """Whether a probability has reached 0 or 1, or a logarithm or inverse has gone infinite."""
    inside = (first > 0) & (first < 1)
    at_one = np.abs(last - 1) < (0 if _is_distribution(first, last) else 1e-14)
    return bool(np.any(np.isinf(last) | (inside & ((np.abs(last) < 1e-100) | at_one))))


def _is_distribution(first: Array, last: Array) -> bool:
    """The start alone does not tell: the rows of an identity matrix sum to 1."""
    return bool(simplex_axes(first) and simplex_axes(last))


def _float_arrays(value: Any) -> Iterator[Array]:
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _float_arrays(part)
    elif isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.size > 1:
        yield value

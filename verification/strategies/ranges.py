"""The ranges that users narrow: one number, or (low, high) with both ends included."""

from math import inf
from numbers import Integral, Real
from typing import Any, TypeAlias

from hrem_core.errors import InputError

Count: TypeAlias = int | tuple[int, int]
Span: TypeAlias = float | tuple[float, float]


def counts(name: str, given: Count, least: int = 1) -> range:
    """The whole numbers of a range."""
    low, high = _ends(name, given, Integral, f"a whole number from {least} up", least)
    return range(low, high + 1)


def magnitudes(name: str, given: Span, allow_zero: bool = False) -> list[float]:
    """A range's ends and the powers of ten between them, in rising order."""
    wanted, least = ("a number from 0 up", 0.0) if allow_zero else ("a positive number", 1e-300)
    low, high = _ends(name, given, Real, wanted, least)
    powers = (float(f"1e{exponent}") for exponent in range(-12 if low else 0, 13))
    return sorted({float(low), float(high), *(power for power in powers if low < power < high)})


def _ends(name: str, given: Any, kind: type, wanted: str, least: float) -> tuple[Any, Any]:
    ends = tuple(given) if isinstance(given, tuple | list) else (given, given)
    are_numbers = len(ends) == 2 and all(isinstance(end, kind) for end in ends)
    if not (are_numbers and least <= ends[0] <= ends[1] < inf):
        raise InputError(f"{name} must be {wanted}, or a pair (low, high) of them, not {given!r}")
    return ends[0], ends[1]

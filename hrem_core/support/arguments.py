"""Checking the arguments of the public functions."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError


def finite_array(name: str, values: Any, shape: tuple[int | None, ...]) -> Array:
    """A fresh float64 copy with the given shape, where None stands for any length."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("it is complex")
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of real numbers: {error}") from None
    if array.shape != shape and (
        array.ndim != len(shape)
        or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True))
    ):
        wanted = str(shape).replace("None", "any")
        raise InputError(f"{name} must have shape {wanted}, not {array.shape}")
    require_all(np.isfinite(array), name, array, "must be finite, with no NaN or infinity")
    return array


def require_all(holds: Any, name: str, array: Array, rule: str) -> None:
    """Refuse the array, naming its first entry that breaks the rule."""
    if not holds.all():
        index = [int(i) for i in np.argwhere(~holds)[0]]
        raise InputError(f"{name} {rule}, but {name}{index} is {array[tuple(index)]}")


def whole_number(name: str, value: Any, least: int, most: int = 2**62) -> int:
    """An integer from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    if int(value) > most:
        raise InputError(f"{name} must be at most {most:,}, not {value}")
    return int(value)


def number(name: str, value: Any, *, positive: bool = False) -> float:
    """A finite float that is at least 0, or above it."""
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf or (positive and value == 0):
        sign = "positive" if positive else "non-negative"
        raise InputError(f"{name} must be a finite {sign} number, not {value!r}")
    return float(value)

"""Vector operations in place: NumPy for the interpreter, a loop with no allocation compiled."""

import numpy as np

from hrem_core._jit.decorators import compiled_as, jitable, kernel
from hrem_core.contract import Array


@jitable
def assign(out: Array, x: Array) -> None:
    """out = x, for kernels."""
    out[:] = x


@kernel
def normalise(values: Array, length: int) -> None:
    """Make each run of this length sum to 1. One that is all zeros becomes uniform."""
    for first in range(0, values.size, length):
        both = 0.0
        for j in range(first, first + length):
            both += values[j]
        for j in range(first, first + length):
            values[j] = values[j] / both if both != 0 else 1 / length


@kernel
def dot(x: Array, y: Array) -> float:
    result = 0.0
    for j in range(x.size):
        result += x[j] * y[j]
    return result


def _clip(x: Array, lower: Array, upper: Array) -> None:
    for j in range(x.size):
        x[j] = min(max(x[j], lower[j]), upper[j])


@compiled_as(_clip)
def clip(x: Array, lower: Array, upper: Array) -> None:
    """Cut x to the box."""
    np.minimum(np.maximum(x, lower), upper, out=x)


def _is_inside(x: Array, lower: Array, upper: Array) -> bool:
    inside = True
    for j in range(x.size):
        inside &= (lower[j] <= x[j]) & (x[j] <= upper[j])
    return inside


@compiled_as(_is_inside)
def is_inside(x: Array, lower: Array, upper: Array) -> bool:
    """Whether x is in the box. A NaN is not."""
    return bool(((lower <= x) & (x <= upper)).all())


def _fill_normal(out: Array, rng: np.random.Generator) -> None:
    for j in range(out.size):
        out[j] = rng.standard_normal()


@compiled_as(_fill_normal)
def fill_normal(out: Array, rng: np.random.Generator) -> None:
    """Fill a vector with standard normal numbers."""
    rng.standard_normal(out=out)


def _fill_uniform(out: Array, lower: Array, upper: Array, rng: np.random.Generator) -> None:
    for j in range(out.size):
        out[j] = min(lower[j] + (upper[j] - lower[j]) * rng.random(), upper[j])


@compiled_as(_fill_uniform)
def fill_uniform(out: Array, lower: Array, upper: Array, rng: np.random.Generator) -> None:
    """Fill a vector with a point that is uniform in the box."""
    np.minimum(lower + (upper - lower) * rng.random(out.size), upper, out=out)


def _quadratic_form(matrix: Array, x: Array, first: int, last: int) -> float:
    result = 0.0
    for j in range(first, last):
        for k in range(first, last):
            result += x[j] * matrix[j, k] * x[k]
    return result


@compiled_as(_quadratic_form)
def quadratic_form(matrix: Array, x: Array, first: int, last: int) -> float:
    """x . matrix . x, over the entries from `first` up to `last`."""
    return float(x[first:last] @ matrix[first:last, first:last] @ x[first:last])

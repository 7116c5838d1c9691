"""Vector operations in place: NumPy for the interpreter, a loop with no allocation compiled."""

import numpy as np

from hrem_core.contract import Array
from hrem_core.jit.decorators import compiled_as


def _combine(out: Array, a: float, x: Array, b: float, y: Array) -> None:
    for j in range(out.size):
        out[j] = a * x[j] + b * y[j]


@compiled_as(_combine)
def combine(out: Array, a: float, x: Array, b: float, y: Array) -> None:
    """out = a x + b y"""
    np.add(a * x, b * y, out=out)


def _assign(out: Array, x: Array) -> None:
    for j in range(out.size):
        out[j] = x[j]


@compiled_as(_assign)
def assign(out: Array, x: Array) -> None:
    """out = x"""
    out[:] = x


def _is_inside(x: Array, lower: Array, upper: Array) -> bool:
    inside = True
    for j in range(x.size):
        inside &= (lower[j] <= x[j]) & (x[j] <= upper[j])
    return inside


@compiled_as(_is_inside)
def is_inside(x: Array, lower: Array, upper: Array) -> bool:
    """Whether x is in the box. A NaN is not."""
    return bool(((lower <= x) & (x <= upper)).all())


def _draw_normal(out: Array, mean: Array, sigma: Array, rng: np.random.Generator) -> None:
    for j in range(out.size):
        out[j] = mean[j] + sigma[j] * rng.standard_normal()


@compiled_as(_draw_normal)
def draw_normal(out: Array, mean: Array, sigma: Array, rng: np.random.Generator) -> None:
    """out ~ N(mean, diag(sigma**2))"""
    np.add(mean, sigma * rng.standard_normal(out.size), out=out)

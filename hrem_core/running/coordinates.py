"""Free coordinates, in which every vector stands for feasible parameters.

A real entry is itself. An entry with one bound becomes the logarithm of its distance from it, and
one with two its log-odds. A simplex becomes its logarithms, and a covariance its Cholesky factor
with logarithms on the diagonal. The free vector is as long as the packed one.
"""

import math

import numpy as np

from hrem_core._jit.decorators import entry_point, kernel
from hrem_core._jit.links import Link
from hrem_core._jit.state import state
from hrem_core.contract import Array
from hrem_core.model.space import Space

TO_FREE, FROM_FREE = 0, 1
INTERVAL, SIMPLEX, COVARIANCE = 0, 1, 2
TINY = 1e-300


@state
class Groups:
    """Runs of entries that are converted together."""

    table: np.ndarray  # a row for each: its kind, its first entry, and its length or matrix size
    lower: Array
    upper: Array
    held: np.ndarray


def converter(space: Space) -> Link:
    """`call(TO_FREE, w, z)` and `call(FROM_FREE, z, w)`. Held entries are left as they are."""
    table = []
    for part in space.parts:
        where, kind = part.where, part.constraint.kind
        if kind == "interval":
            table.append((INTERVAL, where.start, where.stop - where.start))
        elif kind != "unknown" and where.start < where.stop:
            code, n = (SIMPLEX if kind == "simplex" else COVARIANCE), part.shape[-1]
            table += [(code, first, n) for first in range(where.start, where.stop, n**code)]
    rows = np.array(table, np.int64).reshape(-1, 3)
    return Link(convert, Groups(rows, space.lower, space.upper, space.held))


@entry_point
def convert(groups: Groups, job: int, given: Array, out: Array) -> float:
    for g in range(len(groups.table)):
        kind, first, n = groups.table[g, 0], groups.table[g, 1], groups.table[g, 2]
        if kind == COVARIANCE:
            if groups.held[first : first + n * n].any():
                continue  # a Cholesky factor cannot keep single entries
            if job == TO_FREE:
                _to_cholesky(given, out, first, n)
            else:
                _from_cholesky(given, out, first, n)
            continue
        total, share = 0.0, 1.0
        for j in range(first, first + n):
            low, high = groups.lower[j], groups.upper[j]
            if groups.held[j]:
                share -= out[j]
                continue
            out[j] = _free(given[j], low, high) if job == TO_FREE else _bound(given[j], low, high)
            total += out[j]
        if kind == SIMPLEX and job == FROM_FREE:
            for j in range(first, first + n):
                out[j] = out[j] if groups.held[j] else out[j] / total * share
    return 0.0


@kernel
def _free(value: float, low: float, high: float) -> float:
    if low == -math.inf and high == math.inf:
        return value
    above = math.log(max(value - low, TINY)) if low > -math.inf else 0.0
    return above - (math.log(max(high - value, TINY)) if high < math.inf else 0.0)


@kernel
def _bound(z: float, low: float, high: float) -> float:
    if low == -math.inf:
        return z if high == math.inf else high - math.exp(min(-z, 700.0))
    if z < -680:  # what `_free` makes of an entry on its bound, such as a structural zero
        return low
    if high == math.inf:
        return low + math.exp(min(z, 700.0))
    return min(low + (high - low) / (1 + math.exp(-z)), high)


@kernel
def _to_cholesky(w: Array, z: Array, first: int, n: int) -> None:
    for i in range(n):
        for j in range(n):
            rest = w[first + i * n + j] if j <= i else 0.0
            for k in range(j if j <= i else 0):
                rest -= z[first + i * n + k] * z[first + j * n + k]
            if j < i:
                rest /= math.exp(z[first + j * n + j])
            z[first + i * n + j] = math.log(max(rest, TINY)) / 2 if j == i else rest


@kernel
def _from_cholesky(z: Array, w: Array, first: int, n: int) -> None:
    for j in range(n):
        diagonal = math.exp(min(z[first + j * n + j], 300.0))
        for i in range(j, n):
            entry = diagonal * (diagonal if i == j else z[first + i * n + j])
            for k in range(j):
                entry += z[first + i * n + k] * z[first + j * n + k]
            w[first + i * n + j] = w[first + j * n + i] = entry

"""The emissions' log-densities, compiled: the first half of every E-step."""

import math

from hrem_core._jit.decorators import inlined, kernel
from hrem_core._jit.lane_math import decay
from hrem_core._jit.lanes import Lanes, larger
from hrem_core._jit.views import lanes, numbers
from hrem_core.contract import Array
from hrem_core.models.latent.emissions import DIAG, FULL, POISSON
from hrem_core.models.latent.layout import GROUP, TILE, Emissions

IMPOSSIBLE = -1e30  # stands for log 0, since 0 * log 0 must be 0
# Smaller shares are rounded up to this, so that their products do not underflow.
LEAST_LOG_SHARE = -600.0
LOG_TWO_PI = math.log(2 * math.pi)

Three = tuple[Lanes, Lanes, Lanes]


@inlined
def safe_log(value: float) -> float:
    return math.log(value) if value > 0 else IMPOSSIBLE


@inlined
def add_scaled(sums: Three, factors: Three, x: Lanes) -> Three:
    return sums[0] + factors[0] * x, sums[1] + factors[1] * x, sums[2] + factors[2] * x


@inlined
def square(z: Three) -> Lanes:
    return z[0] * z[0] + z[1] * z[1] + z[2] * z[2]


@kernel
def prepare(em: Emissions, w: Array) -> bool:
    """Tabulate the components' parameters `w`. Returns whether every variance is positive."""
    k, d = em.k, em.d
    for c in range(k):
        coefficient, offset = em.factor[c, 0], 0.0
        if em.is_gaussian:
            for j in range(d):
                em.centre[c, j + 1] = w[c * d + j]
            offset = -0.5 * d * LOG_TWO_PI
        if em.has_matrices:
            offset += invert_cholesky(
                w[k * d + (c * d * d if em.kind == FULL else 0) :], em.factor[c], d
            )
        elif em.is_gaussian:
            for j in range(d):
                variance = w[k * d + (c * d + j if em.kind == DIAG else c)]
                coefficient[j + 1] = -0.5 / variance
                offset -= 0.5 * math.log(variance)
        elif em.kind == POISSON:
            for j in range(d):
                coefficient[j + 1] = safe_log(w[c * d + j])
                offset -= w[c * d + j]
        else:
            for j in range(em.places.size):
                coefficient[j + 1] = safe_log(w[c * d * em.levels + em.places[j]])
        em.offset[c] = offset
        if not math.isfinite(offset):
            return False
    return True


@kernel
def invert_cholesky(matrix: Array, out: Array, d: int) -> float:
    """Write L^-1 from out[1, 1] on, and return -log det L. That is NaN unless L exists."""
    factor, given, log_volume = numbers(out), numbers(matrix), 0.0
    for i in range(1, d + 1):
        # Row i of L, from the rows of its inverse so far. Row 0 of `out` is the scratch for it.
        rest = given[(i - 1) * d + i - 1]
        for j in range(1, i):
            entry = 0.0
            for m in range(1, j + 1):
                entry += factor[j, m] * given[(i - 1) * d + m - 1]
            factor[0, j] = entry
            rest -= entry * entry
        if not rest > 0:
            return math.nan
        inverse = factor[i, i] = 1 / math.sqrt(rest)
        log_volume += math.log(inverse)
        for m in range(1, i):
            entry = 0.0
            for j in range(m, i):
                entry -= factor[0, j] * factor[j, m]
            factor[i, m] = entry * inverse
    for j in range(d):
        factor[0, j] = 0.0
    return log_volume


@inlined
def set_apart(em: Emissions, c: int, first: int, count: int) -> None:
    """The rows of these blocks minus the component's mean. Far from the origin, this is exact."""
    x, apart, centre = lanes(em.x), lanes(em.apart), numbers(em.centre)
    for b in range(count):
        for j in range(0, em.x.shape[1], TILE):
            for t in range(TILE):
                apart[b, j + t] = x[first + b, j + t] - centre[c, j + t]


@kernel
def set_log_densities(em: Emissions, first: int, count: int, out: Array) -> None:
    """out[b, c] = offset[c] + the rest of log p(x | c), for `count` blocks from `first` on."""
    x, apart, result = lanes(em.x), lanes(em.apart), lanes(out)
    factor, centre, width = numbers(em.factor), numbers(em.centre), em.x.shape[1]
    count = -(-count // GROUP) * GROUP
    zero = x[0, 0] * 0.0
    for c in range(em.k):
        if em.has_matrices:
            set_apart(em, c, first, count)
        for b in range(0, count, GROUP):
            q0 = q1 = q2 = q3 = zero
            if em.has_matrices:
                for i in range(0, width, TILE):
                    z0 = z1 = z2 = z3 = (zero, zero, zero)
                    for j in range(1, min(i + TILE, em.d + 1)):
                        u = factor[c, i, j], factor[c, i + 1, j], factor[c, i + 2, j]
                        z0, z1 = add_scaled(z0, u, apart[b, j]), add_scaled(z1, u, apart[b + 1, j])
                        z2, z3 = (
                            add_scaled(z2, u, apart[b + 2, j]),
                            add_scaled(z3, u, apart[b + 3, j]),
                        )
                    q0, q1 = q0 - 0.5 * square(z0), q1 - 0.5 * square(z1)
                    q2, q3 = q2 - 0.5 * square(z2), q3 - 0.5 * square(z3)
            else:
                for j in range(1, width):
                    a, at = factor[c, 0, j], first + b
                    x0, x1, x2, x3 = x[at, j], x[at + 1, j], x[at + 2, j], x[at + 3, j]
                    if em.is_gaussian:
                        mean = centre[c, j]
                        x0, x1, x2, x3 = x0 - mean, x1 - mean, x2 - mean, x3 - mean
                        x0, x1, x2, x3 = x0 * x0, x1 * x1, x2 * x2, x3 * x3
                    q0, q1, q2, q3 = q0 + a * x0, q1 + a * x1, q2 + a * x2, q3 + a * x3
            offset = em.offset[c]
            result[b, c], result[b + 1, c] = q0 + offset, q1 + offset
            result[b + 2, c], result[b + 3, c] = q2 + offset, q3 + offset


@inlined
def exponentiate(table: Array, b: int) -> tuple[Lanes, Lanes]:
    """Replace a block's logarithms by their exponentials, divided by the largest.

    Returns the largest logarithm, and the sum of the new values.
    """
    values = lanes(table)
    top = 1.0 * values[b, 0]  # a copy, also when interpreted
    for c in range(1, table.shape[1]):
        top = larger(top, values[b, c])
    both = top * 0.0
    for c in range(table.shape[1]):
        values[b, c] = value = decay(larger(values[b, c] - top, LEAST_LOG_SHARE))
        both = both + value
    return top, both

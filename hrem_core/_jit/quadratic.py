"""The step of a Newton-like method that must stay in a box."""

import math

from hrem_core._jit.decorators import kernel
from hrem_core._jit.interpreter import allow_interrupt
from hrem_core._jit.views import numbers
from hrem_core.contract import Array


@kernel
def minimise_in_box(
    hessian: Array, gradient: Array, w: Array, bound: float, goal: Array, space: Array
) -> None:
    """Set `goal` to a low point, in [-bound, bound], of the quadratic model around w.

    It heads for the minimum, and each weight that meets a face stays there while the others go
    on. Only the lower triangle of `hessian` is read. `space` needs w.size + 2 rows.
    """
    size = w.size
    factor, direction, pull = space[:size], space[size], space[size + 1]
    factorise(hessian, gradient, w, bound, factor)
    for j in range(size):
        goal[j], pull[j] = w[j], -gradient[j]
    while True:
        solve(factor, pull, direction)
        share, blocked = 1.0, -1
        for j in range(size):
            room = math.copysign(bound, direction[j]) - goal[j]
            if abs(room) < share * abs(direction[j]):
                share, blocked = room / direction[j], j
        for j in range(size):
            goal[j] = min(max(goal[j] + share * direction[j], -bound), bound)
            pull[j] *= 1 - share
        if blocked < 0:
            return
        allow_interrupt()
        goal[blocked] = math.copysign(bound, direction[blocked])
        hold(factor, blocked, direction)


@kernel
def factorise(hessian: Array, gradient: Array, w: Array, bound: float, factors: Array) -> None:
    """L D L^T, with L^T above the diagonal and 1/D on it. A weight that is held has 1/D = 0."""
    size, factor = w.size, numbers(factors)
    for j in range(size):
        for k in range(j, size):
            factor[j, k] = numbers(hessian)[k, j]
    for j in range(size):
        if abs(w[j]) == bound and w[j] * gradient[j] < 0:
            inverse = 0.0
        else:
            # The floor gives a finite step where the design is singular or a unit saturated.
            floor = 1e-13 * hessian[j, j] + 1e-8 * abs(gradient[j]) / bound + 1e-300
            inverse = 1 / max(factor[j, j], floor)
        factor[j, j] = inverse
        for k in range(j + 1, size):
            multiple = factor[j, k] * inverse
            for i in range(k, size):
                factor[k, i] -= multiple * factor[j, i]
            factor[j, k] = multiple


@kernel
def solve(factors: Array, right: Array, solution: Array) -> None:
    """Solve L D L^T solution = right for the weights that are not held; those get 0."""
    size, factor, out = len(factors), numbers(factors), numbers(solution)
    for j in range(size):
        out[j] = right[j]
    for j in range(size):
        for k in range(j + 1, size):
            out[k] -= factor[j, k] * out[j]
    for j in range(size - 1, -1, -1):
        value = out[j] * factor[j, j]
        for k in range(j + 1, size):
            value -= factor[j, k] * out[k]
        out[j] = value


@kernel
def hold(factors: Array, held: int, scratch: Array) -> None:
    """Take one weight out of the factorisation, by a rank-one update of the rows after it."""
    size, factor, column = len(factors), numbers(factors), numbers(scratch)
    weight = 1 / factor[held, held]
    for k in range(held, size):
        column[k], factor[held, k] = factor[held, k], 0.0
    for j in range(held + 1, size):
        if factor[j, j] > 0:
            lead = column[j]
            old = 1 / factor[j, j]
            factor[j, j] = 1 / (old + weight * lead * lead)
            gain = weight * lead * factor[j, j]
            weight *= old * factor[j, j]
            keep = old * factor[j, j]
            for k in range(j + 1, size):
                entry = factor[j, k]
                factor[j, k] = keep * entry + gain * column[k]
                column[k] -= lead * entry

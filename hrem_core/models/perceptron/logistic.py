"""Logistic regression in a box, by Newton's method: the m-projection of one unit.

`design` is (blocks, columns, 8), and `counts` (2, blocks, 8) holds each row's mass on 0 and on 1.
"""

from hrem_core._jit.decorators import kernel
from hrem_core._jit.interpreter import allow_interrupt
from hrem_core._jit.lane_math import decay, log_one_plus, sigmoids
from hrem_core._jit.lanes import if_positive, larger, total
from hrem_core._jit.quadratic import minimise_in_box
from hrem_core._jit.vectors import assign
from hrem_core._jit.views import lanes
from hrem_core.contract import Array
from hrem_core.models.perceptron.forward import activation
from hrem_core.models.perceptron.gram import add_gram, add_products, clear

MOST_ITERATIONS = 200


@kernel
def fit(design: Array, counts: Array, w: Array, bound: float, rows: Array, space: Array) -> None:
    """Move w to the loss's minimum in [-bound, bound], by steps that each lower the loss."""
    size = w.size
    hessian, solver = space[:size], space[size + 3 :]
    gradient, goal, step = space[size][:size], space[size + 1][:size], space[size + 2][:size]
    for _ in range(MOST_ITERATIONS):
        allow_interrupt()
        clear(gradient, hessian)
        add_gradient(design, counts, w, gradient, rows)
        add_gram(design, rows[1], hessian)
        minimise_in_box(hessian, gradient, w, bound, goal, solver)
        slope = 0.0
        for j in range(size):
            step[j] = goal[j] - w[j]
            slope += gradient[j] * step[j]
        if not slope < 0:
            return
        reach, bend = measure(design, rows[1], step)
        length = step_length(design, counts, w, step, slope, reach, bend)
        if length == 1:
            # Set exactly, so that later comparisons with the bound hold.
            assign(w, goal)
        else:
            for j in range(size):
                w[j] += length * step[j]
        # After a full step the error is about reach**2; a gain below rounding can't be seen.
        is_close = (length == 1 and reach < 1e-4) or -slope * length <= 1e-16 * hessian[0, 0]
        if length == 0 or (is_close and not would_leave_face(hessian, gradient, step, w, bound)):
            return


@kernel
def would_leave_face(hessian: Array, gradient: Array, step: Array, w: Array, bound: float) -> bool:
    """Whether the step has turned the gradient of a weight that lies on a face inwards."""
    for j in range(w.size):
        if abs(w[j]) == bound:
            turned = gradient[j]
            for k in range(w.size):
                turned += hessian[max(j, k), min(j, k)] * step[k]
            if turned * w[j] > 1e-15 * hessian[0, 0]:
                return True
    return False


@kernel
def add_gradient(design: Array, counts: Array, w: Array, gradient: Array, rows: Array) -> None:
    """Add the loss's gradient. `rows` gets its first two derivatives by each row's activation."""
    mass, derivative = lanes(counts), lanes(rows)
    for block in range(len(design)):
        on, off = sigmoids(activation(design, block, w, 0))
        derivative[0, block] = mass[0, block] * on - mass[1, block] * off
        derivative[1, block] = (mass[0, block] + mass[1, block]) * on * off
    add_products(design, rows[0], gradient)


@kernel
def measure(design: Array, curvature: Array, step: Array) -> tuple[float, float]:
    """A bound on any activation's change under the step, and the second derivative along it."""
    largest = bend = 0.0
    for block in range(len(design)):
        square = activation(design, block, step, 0)
        square = square * square
        largest = larger(square, largest)
        bend = bend + lanes(curvature)[block] * square
    return total(largest) ** 0.5, total(bend)


@kernel
def step_length(
    design: Array, counts: Array, w: Array, step: Array, slope: float, reach: float, bend: float
) -> float:
    """Halve the step until it lowers the loss, or 0 if it never does.

    A row's curvature grows at most by exp(t) when its activation moves by t. So where none moves
    by more than 1, the loss changes by at most slope + (e - 2) bend, and need not be computed.
    """
    length, before = 1.0, -1.0
    while length > 0:
        if length * reach <= 1 and slope + 0.72 * length * bend < 0:
            break
        if before < 0:
            before = loss(design, counts, w, step, 0.0)
        if loss(design, counts, w, step, length) < before + 0.01 * length * slope:
            break
        length /= 2
    return length


@kernel
def loss(design: Array, counts: Array, w: Array, step: Array, length: float) -> float:
    """The negative log-likelihood at w + length * step."""
    mass = lanes(counts)
    result = 0.0
    for block in range(len(design)):
        a = activation(design, block, w, 0) + length * activation(design, block, step, 0)
        wrong_side = if_positive(a, mass[0, block], mass[1, block])
        both_sides = mass[0, block] + mass[1, block]
        result = result + (wrong_side * abs(a) + both_sides * log_one_plus(decay(a)))
    return total(result)

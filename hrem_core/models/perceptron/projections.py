"""The two halves of an em step."""

from hrem_core._jit.decorators import entry_point, kernel
from hrem_core._jit.lanes import WIDTH
from hrem_core._jit.vectors import assign
from hrem_core._jit.views import lanes
from hrem_core.contract import Array
from hrem_core.models.perceptron.forward import (
    objective,
    set_marginals,
    set_output,
    set_prior,
    weigh,
)
from hrem_core.models.perceptron.logistic import add_gradient, fit
from hrem_core.models.perceptron.network import Network
from hrem_core.running.kernels import OBJECTIVE, STEP

GRADIENT = 2  # a job beside the objective and the step


@kernel
def e_project(net: Network, w: Array) -> None:
    """Q_t(y, z) = Q_t(y) P(z | x_t, y; W), kept as the counts that the m-projection needs."""
    mass, marginal, transposed = lanes(net.mass), lanes(net.marginal), lanes(net.transposed)
    hidden_counts, output_counts = lanes(net.hidden_counts), lanes(net.output_counts)
    set_output(net, w)
    for y in range(2):
        for states in range(len(net.z)):
            output_counts[y, states] = 0.0
    for block in range(len(net.x)):
        set_prior(net, w, net.x, block)
        set_marginals(net, 2)
        ratio = (
            mass[0, block] / (marginal[0, 0, 0] + marginal[0, 0, 1]),
            mass[1, block] / (marginal[1, 0, 0] + marginal[1, 0, 1]),
        )
        for i in range(net.hidden):
            for bit in range(2):
                hidden_counts[i, bit, block] = (
                    ratio[0] * marginal[0, i, bit] + ratio[1] * marginal[1, i, bit]
                )
        # The output unit's rows are the states, so its counts need the states in the lanes.
        for y in range(2):
            for low in range(WIDTH):
                transposed[y, low] = ratio[y] * lanes(net.prior)[low]
            transpose(net.transposed[y])
            for states in range(len(net.z)):
                output_counts[y, states] += weigh(net.transposed[y], net.prior, WIDTH + states)
    for y in range(2):
        for states in range(len(net.z)):
            output_counts[y, states] = output_counts[y, states] * lanes(net.output)[y, states]


@kernel
def transpose(square: Array) -> None:
    for j in range(WIDTH):
        for k in range(j):
            square[j, k], square[k, j] = square[k, j], square[j, k]


@kernel
def regression_of(net: Network, unit: int) -> tuple[Array, Array, int, int]:
    """A unit's rows, its counts of 0 and 1 on them, and the span of its weights in W."""
    first = unit * net.x.shape[1]
    if unit < net.hidden:
        return net.x, net.hidden_counts[unit], first, first + net.x.shape[1]
    return net.z, net.output_counts, first, net.lower.size


@kernel
def gradient(net: Network, w: Array, out: Array) -> None:
    """The gradient of K, which at the e-projection Q is that of K(., Q)."""
    e_project(net, w)
    out[:] = 0.0
    for unit in range(net.hidden + 1):
        design, counts, first, last = regression_of(net, unit)
        add_gradient(design, counts, w[first:last], out[first:last], net.derivatives)


@kernel
def em_step(net: Network, w: Array, out: Array) -> None:
    """One e-projection and one m-step from w, into out."""
    if net.step > 0:
        gradient(net, w, out)
        for j in range(w.size):
            out[j] = min(max(w[j] - net.step * out[j], net.lower[j]), net.upper[j])
    else:
        e_project(net, w)
        assign(out, w)
        for unit in range(net.hidden + 1):
            design, counts, first, last = regression_of(net, unit)
            fit(design, counts, out[first:last], net.upper[0], net.derivatives, net.newton)


@entry_point
def run_job(net: Network, job: int, w: Array, out: Array) -> float:
    if job == OBJECTIVE:
        return objective(net, w)
    if job == STEP:
        em_step(net, w, out)
    else:
        gradient(net, w, out)
    return 0.0

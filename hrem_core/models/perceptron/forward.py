"""P(y | x) by the exact sum over the hidden states, and the objective K."""

from typing import Any

from hrem_core._jit.decorators import entry_point, inlined, kernel
from hrem_core._jit.interpreter import allow_interrupt
from hrem_core._jit.lane_math import decay_as_quotient, log, sigmoids
from hrem_core._jit.lanes import WIDTH, Lanes, if_positive, total
from hrem_core._jit.views import lanes, numbers
from hrem_core.contract import Array
from hrem_core.models.perceptron.network import AHEAD, LOW_UNITS, Network


@inlined
def activation(design: Array, block: int, w: Array, first: int) -> Lanes:
    """The product of a block of rows with the unit whose weights begin at w[first]."""
    rows, weights = lanes(design), numbers(w)
    a = weights[first] * rows[block, 0]
    for j in range(1, design.shape[1]):
        a = a + weights[first + j] * rows[block, j]
    return a


@inlined
def weigh(values: Array, weights: Array, row: int) -> Lanes:
    """The sum over k < 8 of the lanes values[k] times the number weights[row, k]."""
    vectors, weight = lanes(values), numbers(weights)
    result = vectors[0] * weight[row, 0]
    for k in range(1, WIDTH):
        result = result + vectors[k] * weight[row, k]
    return result


@inlined
def set_output(net: Network, w: Array) -> None:
    """Tabulate P(y | z) for every state."""
    output = lanes(net.output)
    for block in range(len(net.z)):
        one, zero = sigmoids(activation(net.z, block, w, w.size - net.hidden - 1))
        output[0, block], output[1, block], output[2, block] = zero, one, zero * one


@inlined
def set_activations(net: Network, w: Array, x: Array) -> None:
    """Each hidden unit's, into `units`. Two units by two blocks share their loads."""
    rows, weights, units = lanes(x), numbers(w), lanes(net.units)
    m, columns = net.hidden, x.shape[1]
    for i in range(0, m, 2):
        for k in range(0, len(x), 2):
            i2, k2 = min(i + 1, m - 1), min(k + 1, len(x) - 1)
            a = b = c = d = 0.0
            for j in range(columns):
                u, v = weights[i * columns + j], weights[i2 * columns + j]
                a, b = a + u * rows[k, j], b + v * rows[k, j]
                c, d = c + u * rows[k2, j], d + v * rows[k2, j]
            units[k * m + i, 0], units[k * m + i2, 0] = a, b
            units[k2 * m + i, 0], units[k2 * m + i2, 0] = c, d


@kernel
def set_units(net: Network, w: Array, x: Array, first: int) -> None:
    """Tabulate P(z_i | x) for the next blocks, scaled so that the likelier value is near 1.

    Short separate loops keep the processor busier than one long one does.
    """
    allow_interrupt()
    units, count = lanes(net.units), min(AHEAD, len(x) - first)
    set_activations(net, w, x[first : first + count])
    for k in range(count * net.hidden):
        a = units[k, 0]
        less, more = decay_as_quotient(a)
        units[k, 0], units[k, 1] = if_positive(a, less, more), if_positive(a, more, less)


@inlined
def set_prior(net: Network, w: Array, x: Array, block: int) -> None:
    """Tabulate both factors of P(z | x), for one block after another. Each unit doubles a table."""
    if block % AHEAD == 0:
        set_units(net, w, x, block)
    prior, units = lanes(net.prior), lanes(net.units)
    unit, m = block % AHEAD * net.hidden, net.hidden
    prior[0] = prior[WIDTH] = 1.0
    for i in range(LOW_UNITS):  # a loop of fixed length is unrolled into registers
        if i < m:
            double(prior, 0, 1 << i, units[unit + i, 0], units[unit + i, 1])
    for i in range(LOW_UNITS, m):
        double(prior, WIDTH, 1 << (i - LOW_UNITS), units[unit + i, 0], units[unit + i, 1])


@inlined
def double(table: Any, first: int, size: int, off: Lanes, on: Lanes) -> None:
    for k in range(first, first + size):
        table[size + k], table[k] = table[k] * on, table[k] * off


@inlined
def table_of(i: int) -> tuple[int, int]:
    """Where unit i's table begins in `prior`, and the value of its bit there."""
    return (0, 1 << i) if i < LOW_UNITS else (WIDTH, 1 << (i - LOW_UNITS))


@inlined
def probabilities(net: Network) -> tuple[Lanes, Lanes]:
    """P(y = 0 | x) and P(y = 1 | x), each from positive terms, under the tabulated prior."""
    prior, output = lanes(net.prior), numbers(net.output)
    if len(net.z) == 1:
        zero, one = weigh(net.prior, net.output[0], 0), weigh(net.prior, net.output[1], 0)
    else:
        zero = one = 0.0
        for first in range(0, len(net.z), 2):  # four sums share their loads
            a = b = c = d = 0.0
            for k in range(WIDTH):
                a, b = a + prior[k] * output[0, first, k], b + prior[k] * output[0, first + 1, k]
                c, d = c + prior[k] * output[1, first, k], d + prior[k] * output[1, first + 1, k]
            u, v = prior[WIDTH + first], prior[WIDTH + first + 1]
            zero, one = zero + (u * a + v * b), one + (u * c + v * d)
    scale = 1.0 / (zero + one)
    return zero * scale, one * scale


@kernel
def objective(net: Network, w: Array) -> float:
    """K(W)."""
    mass, probability = lanes(net.mass), lanes(net.derivatives)
    set_output(net, w)
    for block in range(len(net.x)):
        set_prior(net, w, net.x, block)
        probability[0, block], probability[1, block] = probabilities(net)
    likelihood = 0.0
    for y in range(2):
        for block in range(len(net.x)):
            likelihood = likelihood + mass[y, block] * log(probability[y, block])
    return -total(likelihood) - net.entropy


@entry_point
def predict(net: Network, w: Array, x: Array, out: Array) -> None:
    """P(y = 1 | x) for blocks of any inputs."""
    set_output(net, w)
    for block in range(len(x)):
        set_prior(net, w, x, block)
        lanes(out)[block] = probabilities(net)[1]


@kernel
def set_marginals(net: Network, tables: int) -> None:
    """Split the sum of prior * output[k] by the value of each hidden unit, for k < tables."""
    prior, folded, marginal = lanes(net.prior), lanes(net.folded), lanes(net.marginal)
    for k in range(tables):
        output = net.output[k]
        for low in range(WIDTH):
            folded[low] = 0.0
        for block in range(len(output)):
            high = prior[WIDTH + block]
            folded[WIDTH + block] = high * weigh(net.prior, output, block)
            for low in range(WIDTH):
                folded[low] += high * numbers(output)[block, low]
        for low in range(WIDTH):
            folded[low] = folded[low] * prior[low]
        # The reverse of `set_prior`: each unit halves a table.
        for i in range(net.hidden - 1, -1, -1):
            first, size = table_of(i)
            off = on = 0.0
            for state in range(first, first + size):
                off, on = off + folded[state], on + folded[state + size]
                folded[state] = folded[state] + folded[state + size]
            marginal[k, i, 0], marginal[k, i, 1] = off, on

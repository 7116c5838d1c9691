"""P(y | x) by the exact sum over the hidden states, and the objective K."""

from hrem_core.contract import Array
from hrem_core.jit.decorators import entry_point, inlined, kernel
from hrem_core.jit.interpreter import allow_interrupt
from hrem_core.jit.lane_math import log, sigmoids
from hrem_core.jit.lanes import WIDTH, Lanes, lanes, total
from hrem_core.perceptron.network import LOW_UNITS, Network


@inlined
def activation(design: Array, block: int, w: Array, first: int) -> Lanes:
    """The product of a block of rows with the unit whose weights begin at w[first]."""
    rows = lanes(design)
    a = w[first] * rows[block, 0]
    for j in range(1, rows.shape[1]):
        a = a + w[first + j] * rows[block, j]
    return a


@inlined
def weigh(values: Array, weights: Array, row: int) -> Lanes:
    """The sum over k < 8 of the lanes values[k] times the number weights[row, k]."""
    vectors = lanes(values)
    result = vectors[0] * weights[row, 0]
    for k in range(1, WIDTH):
        result = result + vectors[k] * weights[row, k]
    return result


@inlined
def set_output(net: Network, w: Array) -> None:
    """Tabulate P(y | z) for every state."""
    output = lanes(net.output)
    for block in range(len(net.z)):
        one, zero = sigmoids(activation(net.z, block, w, w.size - net.hidden - 1))
        output[0, block], output[1, block], output[2, block] = zero, one, zero * one


@inlined
def set_prior(net: Network, w: Array, x: Array, block: int) -> None:
    """Tabulate both factors of P(z | x) for one block of inputs. Each unit doubles a table."""
    if block % 64 == 63:
        allow_interrupt()
    prior = lanes(net.prior)
    prior[0] = prior[WIDTH] = 1.0
    for i in range(net.hidden):
        on, off = sigmoids(activation(x, block, w, i * x.shape[1]))
        first, size = table_of(i)
        for k in range(size):
            so_far = prior[first + k]
            prior[first + size + k], prior[first + k] = so_far * on, so_far * off


@inlined
def table_of(i: int) -> tuple[int, int]:
    """Where unit i's table begins in `prior`, and the value of its bit there."""
    return (0, 1 << i) if i < LOW_UNITS else (WIDTH, 1 << (i - LOW_UNITS))


@inlined
def probabilities(net: Network) -> tuple[Lanes, Lanes]:
    """P(y = 0 | x) and P(y = 1 | x), each from positive terms, under the tabulated prior."""
    prior = lanes(net.prior)
    zero = one = 0.0
    for block in range(len(net.z)):
        zero = zero + prior[WIDTH + block] * weigh(net.prior, net.output[0], block)
        one = one + prior[WIDTH + block] * weigh(net.prior, net.output[1], block)
    return zero, one


@entry_point
def objective(net: Network, w: Array) -> float:
    """K(W)."""
    mass = lanes(net.mass)
    set_output(net, w)
    likelihood = 0.0
    for block in range(len(net.x)):
        set_prior(net, w, net.x, block)
        zero, one = probabilities(net)
        likelihood = likelihood + (mass[0, block] * log(zero) + mass[1, block] * log(one))
    return -total(likelihood) - net.entropy


@entry_point
def predict(net: Network, w: Array, x: Array, out: Array) -> None:
    """P(y = 1 | x) for blocks of any inputs."""
    set_output(net, w)
    for block in range(len(x)):
        set_prior(net, w, x, block)
        zero, one = probabilities(net)
        lanes(out)[block] = one / (zero + one)  # so that rounding cannot take it above 1


@kernel
def set_marginals(net: Network, tables: int) -> None:
    """Split the sum of prior * output[k] by the value of each hidden unit, for k < tables."""
    prior, folded, marginal = lanes(net.prior), lanes(net.folded), lanes(net.marginal)
    for k in range(tables):
        output = net.output[k]
        for low in range(WIDTH):
            over_high = 0.0
            for block in range(len(output)):
                over_high = over_high + prior[WIDTH + block] * output[block, low]
            folded[low] = prior[low] * over_high
        for block in range(len(output)):
            folded[WIDTH + block] = prior[WIDTH + block] * weigh(net.prior, output, block)
        # The reverse of `set_prior`: each unit halves a table.
        for i in range(net.hidden - 1, -1, -1):
            first, size = table_of(i)
            off = on = 0.0
            for state in range(first, first + size):
                off, on = off + folded[state], on + folded[state + size]
                folded[state] = folded[state] + folded[state + size]
            marginal[k, i, 0], marginal[k, i, 1] = off, on

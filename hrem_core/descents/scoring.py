"""Damped Fisher scoring, which is Amari's natural gradient, on the perceptron.

Steps are measured by how far they move the units' activations, so the scale of the inputs does
not matter. Every step is taken, also uphill: the next one usually corrects it, which follows a
curved valley in fewer passes than going back does.
"""

import math

import numpy as np

from hrem_core.contract import Array
from hrem_core.jit.decorators import jitable, kernel
from hrem_core.jit.lanes import lane_array
from hrem_core.jit.state import method, state
from hrem_core.jit.vectors import assign, combine
from hrem_core.perceptron.fisher import score
from hrem_core.perceptron.gram import CHUNK
from hrem_core.perceptron.model import Perceptron
from hrem_core.perceptron.network import Network
from hrem_core.quadratic import minimise_in_box
from hrem_core.result import Phase
from hrem_core.run import Run

MOST_WEIGHTS = 1000  # a step factorises a matrix of this size
FIRST_DAMPING = 0.005
LONGEST_STEP = 2.0  # as the root-mean-square change of any one unit's activation
SATURATED = 3.5  # a start whose activations are larger than this is not worth descending from
# Standard deviations of a fresh network's weights, for standardised inputs.
FRESH_SLOPE, FRESH_BIAS, FRESH_OUTPUT = 0.4, 0.15, 1.6


@state
class Scoring:
    """A descent under way."""

    w: Array
    value: float
    metric: Array  # step . metric . step is the activations' mean square change
    gradient: Array
    matrix: Array
    slopes: Array
    space: Array
    damping: float = FIRST_DAMPING
    is_scored: bool = False  # whether gradient and matrix are those at w


def begin(model: Perceptron, run: Run) -> Scoring:
    """A descent from the run's start."""
    d, blocks = run.w.size, min(CHUNK, len(model.network.x))
    arrays = np.empty(d), np.empty((d, d)), lane_array(blocks, d), np.empty((d + 2, d))
    return Scoring(run.w.copy(), run.value, model.metric, *arrays)


@method(Scoring)
def step(self: Scoring, net: Network, run: Run) -> bool:
    """One step, at one pass. Returns whether the descent can go on."""
    run.phase = Phase.LOCAL
    if not self.is_scored:  # the run's start, whose pass is paid for
        if sizes(self.metric, self.w, net)[1] > SATURATED:
            return False
        rescore(self, net)
    for j in range(self.w.size):
        for k in range(j + 1):
            self.matrix[j, k] += self.damping * self.metric[j, k]
    goal, move = run.trial, self.space[0]
    minimise_in_box(self.matrix, self.gradient, self.w, net.upper[0], goal, self.space)
    combine(move, 1.0, goal, -1.0, self.w)
    length = min(1.0, LONGEST_STEP / (sizes(self.metric, move, net)[0] + 1e-300))
    promise = 0.0
    for j in range(move.size):
        promise -= length * self.gradient[j] * move[j]
        goal[j] = clip(goal[j] - (1 - length) * move[j], net)
    if not promise > 1e-12:
        return False
    before = self.value
    assign(self.w, goal)
    run.passes += 1
    rescore(self, net)
    self.damping *= (0.25 if before - self.value > 0.12 * promise else 6) * (2 if length < 1 else 1)
    self.damping = max(self.damping, 1e-10)
    return True


@method(Scoring)
def restart(self: Scoring, net: Network, run: Run, rng: np.random.Generator, tries: int) -> None:
    """Move to a nearly linear network whose units cut through the middle of the data."""
    w, columns, output = self.w, net.x.shape[1], self.w.size - net.hidden - 1
    spread = math.exp(0.2 * min(tries, 4) * abs(rng.standard_normal()))  # bolder after failures
    slope = spread * FRESH_SLOPE / math.sqrt(max(1.0, (columns - 1) / 4))
    w[output] = 0.0
    for i in range(net.hidden):
        bias = spread * FRESH_BIAS * rng.standard_normal()
        for j in range(1, columns):
            mean = self.metric[0, j]
            # Far from the origin, the bias must still be able to offset the slope.
            scale = max(self.metric[j, j] - mean**2, 0.0) + (mean / net.upper[0]) ** 2 + 1e-300
            w[i * columns + j] = clip(slope * rng.standard_normal() / math.sqrt(scale), net)
            bias -= w[i * columns + j] * mean
        w[i * columns] = clip(bias, net)
        w[output + 1 + i] = clip(FRESH_OUTPUT * rng.standard_normal(), net)
        w[output] -= w[output + 1 + i] / 2
    w[output] = clip(w[output], net)
    self.damping = FIRST_DAMPING
    run.passes += 1
    rescore(self, net)


@kernel
def rescore(self: Scoring, net: Network) -> None:
    self.value = score(net, self.w, self.gradient, self.matrix, self.slopes)
    self.is_scored = True


@kernel
def sizes(metric: Array, w: Array, net: Network) -> tuple[float, float]:
    """The root mean square of the activations under w: in the largest unit, and over all units."""
    largest = overall = 0.0
    for unit in range(net.hidden + 1):
        first = unit * net.x.shape[1]
        last = first + net.x.shape[1] if unit < net.hidden else w.size
        square = 0.0
        for j in range(first, last):
            for k in range(first, last):
                square += w[j] * metric[j, k] * w[k]
        largest, overall = max(largest, square), overall + abs(square)
    return math.sqrt(largest), math.sqrt(overall / (net.hidden + 1))


@jitable
def clip(value: float, net: Network) -> float:
    return min(max(value, -net.upper[0]), net.upper[0])

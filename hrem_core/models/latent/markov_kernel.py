"""Baum-Welch, compiled. The parameters are `start`, `transitions`, then the components'.

The recursions go from row to row, so here the lanes hold 8 states and not 8 rows.
"""

import math

import numpy as np

from hrem_core._jit.decorators import entry_point, inlined, kernel
from hrem_core._jit.lane_math import log
from hrem_core._jit.lanes import WIDTH, Lanes, lane_array, larger, total
from hrem_core._jit.state import state
from hrem_core._jit.vectors import assign, normalise
from hrem_core._jit.views import joined, lanes, numbers
from hrem_core.contract import Array
from hrem_core.models.latent import moments
from hrem_core.models.latent.densities import IMPOSSIBLE, exponentiate, prepare, set_log_densities
from hrem_core.models.latent.layout import CHUNK, Emissions
from hrem_core.running.kernels import OBJECTIVE

LARGEST = 1e290  # a backward value can overflow in a state that cannot be reached


@state
class Chain:
    """S is the number of blocks of 8 states."""

    em: Emissions
    lengths: np.ndarray
    gaps: np.ndarray  # the rows at which time passed and nothing was seen; their weight is 0
    shares: Array  # (CHUNK, k, 8)
    emitted: Array  # (rows, S, 8): each state's density, over the row's largest
    states: Array  # (rows, S, 8): the forward probabilities, and after a sweep the posterior
    scales: Array  # (blocks, 8): 1 / P(row | the rows before), in the units of `emitted`
    moves: Array  # (2, k + 1, S, 8): the transitions with `start` as row k, and their transpose
    counts: Array  # (k + 1, S, 8): expected transitions, each divided by its probability
    ahead: Array  # (2, S, 8): scratch for the backward recursion


def build_chain(em: Emissions, lengths: np.ndarray, is_gap: np.ndarray) -> Chain:
    k, size = em.k, -(-em.k // WIDTH)
    scales = lane_array(len(em.weight))
    scales += 1.0
    by_row = lane_array(em.rows, size), lane_array(em.rows, size)
    tables = lane_array(2, k + 1, size), lane_array(k + 1, size), lane_array(2, size)
    times = lengths.astype(np.int64), np.flatnonzero(is_gap)
    return Chain(em, *times, lane_array(CHUNK, k), *by_row, scales, *tables)


@entry_point
def run_job(chain: Chain, job: int, w: Array, out: Array) -> float:
    em, k, value = chain.em, chain.em.k, 0.0
    if job == OBJECTIVE or not moments.is_swept(em, w):
        value = sweep(chain, w)
    if job != OBJECTIVE:
        for i in range(k + 1):
            for j in range(k):
                at = j + (0 if i == k else k * (i + 1))
                out[at] = w[at] * joined(chain.counts)[i, j] if value < math.inf else math.nan
        normalise(out[: k + k * k], k)
        moments.maximise(em, out[k + k * k :])
    return value


@kernel
def sweep(chain: Chain, w: Array) -> float:
    """One pass: returns the objective, and leaves the moments and counts for the next step."""
    em, k = chain.em, chain.em.k
    em.swept[0] = math.nan
    if not prepare(em, w[k + k * k :]):
        return math.inf
    for i in range(k + 1):
        for j in range(k):
            joined(chain.moves)[0, i, j] = move = w[j + (0 if i == k else k * (i + 1))]
            joined(chain.counts)[i, j] = 0.0
            if i < k:
                joined(chain.moves)[1, j, i] = move
    likelihood, first = set_emitted(chain), 0
    for length in chain.lengths:
        forward(chain, first, first + length)
        backward(chain, first, first + length)
        first += length
    moments.clear(em)
    shares, states, weight = numbers(chain.shares), joined(chain.states), lanes(em.weight)
    for first in range(0, len(em.weight), CHUNK):
        count, part = min(CHUNK, len(em.weight) - first), 0.0
        for b in range(count):
            part = part + weight[first + b] * log(lanes(chain.scales)[first + b])
            for c in range(k):
                for lane in range(WIDTH):
                    row = min((first + b) * WIDTH + lane, em.rows - 1)
                    shares[b, c, lane] = states[row, c]
        for b in range(count):
            for c in range(k):
                lanes(chain.shares)[b, c] = (
                    larger(lanes(chain.shares)[b, c], 1e-250) * weight[first + b]
                )
        likelihood -= total(part)
        moments.add_moments(em, first, count, chain.shares)
    if not likelihood > IMPOSSIBLE * 1e-9:
        return math.inf
    assign(em.swept, w)
    return em.constant - likelihood


@kernel
def set_emitted(chain: Chain) -> float:
    """Fill `emitted`. Returns the part of the log-likelihood that was divided out."""
    em, shares, emitted, likelihood = chain.em, numbers(chain.shares), joined(chain.emitted), 0.0
    for first in range(0, len(em.weight), CHUNK):
        count, part = min(CHUNK, len(em.weight) - first), 0.0
        set_log_densities(em, first, count, chain.shares)
        for b in range(count):
            part = part + lanes(em.weight)[first + b] * exponentiate(chain.shares, b)[0]
            for lane in range(min(WIDTH, em.rows - (first + b) * WIDTH)):
                for c in range(em.k):
                    emitted[(first + b) * WIDTH + lane, c] = shares[b, c, lane]
        likelihood += total(part)
    for row in chain.gaps:
        for c in range(em.k):
            emitted[row, c] = 1.0
    return likelihood


@inlined
def times_moves(chain: Chain, vectors: Array, row: int, table: int, s: int) -> Lanes:
    """Block s of vectors[row] times the transitions (table 0) or their transpose (table 1)."""
    moves, vector = lanes(chain.moves), joined(vectors)
    result = vector[row, 0] * moves[table, 0, s]
    for i in range(1, chain.em.k):
        result = result + vector[row, i] * moves[table, i, s]
    return result


@kernel
def forward(chain: Chain, first: int, end: int) -> None:
    states, emitted, size = lanes(chain.states), lanes(chain.emitted), chain.states.shape[1]
    for t in range(first, end):
        both = 0.0
        for s in range(size):
            before = lanes(chain.moves)[0, chain.em.k, s]
            if t > first:
                before = times_moves(chain, chain.states, t - 1, 0, s)
            states[t, s] = joint = before * emitted[t, s]
            both = both + joint
        joined(chain.scales)[t] = scale = 1.0 / total(both)
        for s in range(size):
            states[t, s] = states[t, s] * scale


@kernel
def backward(chain: Chain, first: int, end: int) -> None:
    states, emitted, counts = lanes(chain.states), lanes(chain.emitted), lanes(chain.counts)
    ahead, k, seen = lanes(chain.ahead), chain.em.k, first
    while seen < end - 1 and joined(chain.em.weight)[seen] == 0:
        seen += 1  # a gap does not have its sequence's weight
    weight = joined(chain.em.weight)[seen]
    for t in range(end - 1, first - 1, -1):
        for s in range(chain.states.shape[1]):
            later = 1.0
            if t < end - 1:
                later = times_moves(chain, chain.ahead, (t + 1) % 2, 1, s)
            states[t, s] = states[t, s] * later
            arrival = later * (emitted[t, s] * joined(chain.scales)[t])
            ahead[t % 2, s] = arrival = -larger(-arrival, -LARGEST)
            arrival = arrival * weight
            if t == first:
                counts[k, s] = counts[k, s] + arrival
            for i in range(k if t > first else 0):
                counts[i, s] = counts[i, s] + joined(chain.states)[t - 1, i] * arrival

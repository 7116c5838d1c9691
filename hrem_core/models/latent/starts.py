"""The usual ways to start a mixture. Each gives a posterior, and an M-step does the rest."""

import math

import numpy as np
from numpy.random import Generator

from hrem_core._jit.decorators import entry_point, kernel
from hrem_core._jit.views import numbers
from hrem_core.contract import Array

STARTS = ("kmeans", "kmeans++", "random", "mix")
MOST_ROWS = 4000  # k-means places its centres on a sample of this size
MOST_ROUNDS = 30


def starting_posterior(
    points: Array, weight: Array, k: int, kind: str, blur: float, rng: Generator
) -> Array:
    """`blur` is the share of each row that is spread evenly, so that no component starts empty."""
    kind = STARTS[rng.integers(3)] if kind == "mix" else kind
    if kind == "random":
        shares = rng.random((len(points), k))
        return shares / shares.sum(axis=1, keepdims=True)
    sample, mass = points, weight
    if len(points) > MOST_ROWS:
        sample = points[rng.choice(len(points), MOST_ROWS, p=weight / weight.sum())]
        mass = np.ones(MOST_ROWS)
    centres, nearest = np.empty((k, points.shape[1])), np.zeros(len(points), np.int64)
    _seed(sample, mass, rng.random(k), centres, np.ones(len(sample)))
    sums = np.empty((k, points.shape[1] + 1))
    _improve(sample, mass, centres, sums, nearest, MOST_ROUNDS if kind == "kmeans" else 0)
    _assign(points, centres, nearest)
    return ((1 - blur) * np.eye(k) + blur / k)[nearest]


@kernel
def _squared_distance(points: Array, i: int, centres: Array, c: int) -> float:
    result = 0.0
    for j in range(points.shape[1]):
        result += (numbers(points)[i, j] - numbers(centres)[c, j]) ** 2
    return result


@entry_point
def _seed(points: Array, weight: Array, draws: Array, centres: Array, distance: Array) -> None:
    """k-means++: draw each seed in proportion to its squared distance from the others."""
    for c in range(len(centres)):
        left, row = 0.0, 0
        for i in range(len(points)):
            left += draws[c] * (weight[i] * distance[i] + 1e-300)
        while row < len(points) - 1 and left > weight[row] * distance[row] + 1e-300:
            left, row = left - (weight[row] * distance[row] + 1e-300), row + 1
        for j in range(points.shape[1]):
            centres[c, j] = points[row, j]
        for i in range(len(points)):
            distance[i] = min(
                _squared_distance(points, i, centres, c), distance[i] if c else math.inf
            )


@entry_point
def _assign(points: Array, centres: Array, nearest: np.ndarray) -> bool:
    """Give each point its nearest centre. Returns whether any has changed."""
    has_changed = False
    for i in range(len(points)):
        least, chosen = math.inf, 0
        for c in range(len(centres)):
            distance = _squared_distance(points, i, centres, c)
            least, chosen = min(least, distance), c if distance < least else chosen
        has_changed, nearest[i] = has_changed or nearest[i] != chosen, chosen
    return has_changed


@entry_point
def _improve(
    points: Array, weight: Array, centres: Array, sums: Array, nearest: np.ndarray, rounds: int
) -> None:
    """Lloyd's rounds. The last column of `sums` is for the weights."""
    for turn in range(rounds):
        if not _assign(points, centres, nearest) and turn:
            return
        sums.fill(0.0)
        for i in range(len(points)):
            sums[nearest[i], -1] += weight[i]
            for j in range(points.shape[1]):
                sums[nearest[i], j] += weight[i] * points[i, j]
        for c in range(len(centres)):
            for j in range(points.shape[1] if sums[c, -1] > 0 else 0):
                centres[c, j] = sums[c, j] / sums[c, -1]

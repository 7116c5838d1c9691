"""Moves between the optima of a mixture or a chain, made on its posterior.

Steps in parameter space almost never leave a basin. These moves need only the model's `posterior`
and `m_step`, and never see the data. Each takes a posterior that it may overwrite, and `refit`,
which makes an M-step and then an E-step.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator

from hrem_core.contract import Array

Refit: TypeAlias = Callable[[Array], Array]

SEED_MASS = 0.3  # rows' worth of its parent that a seed gets beside its own row, to give it a shape
SMALLEST_CUT = 0.04  # of the rows of an average component
BLUR = 1e-3  # no share is set to exactly 0 or 1


def cut_between(shares: Array, refit: Refit, rng: Generator) -> Array:
    """Dissolve one component, and cut another in two between two of its rows."""
    free = _dissolve(shares, rng)
    cut = choose(np.sqrt(shares.sum(axis=0)), rng)
    return _split(shares, cut, free, _nearness(shares, cut, (free, cut), refit, rng) > 0)


def cut_around(shares: Array, refit: Refit, rng: Generator) -> Array:
    """Dissolve one component, and give it the neighbours of one row of another."""
    (rows, k), free = shares.shape, _dissolve(shares, rng)
    cut = choose(np.sqrt(shares.sum(axis=0)), rng)
    parent = shares[:, cut]
    order = np.argsort(-_nearness(shares, cut, (free,), refit, rng) - 1e3 * (parent > 0.01))
    size = max(2.0, min(parent.sum() / 2, rows / k * SMALLEST_CUT ** rng.random()))
    taken = np.zeros(rows)
    taken[order] = np.cumsum(parent[order]) - parent[order] < size
    return _split(shares, cut, free, taken)


def cut_again(shares: Array, refit: Refit, rng: Generator) -> Array:
    """Pool two components that overlap, and cut them between two of their rows."""
    overlap, k = shares.T @ shares + 1e-300, shares.shape[1]
    overlap /= np.outer(*2 * [np.sqrt(overlap.diagonal())])
    cut, free = divmod(choose(((overlap + 0.01) * (1 - np.eye(k))).ravel(), rng), k)
    shares[:, cut] += shares[:, free]
    return _split(shares, cut, free, _nearness(shares, cut, (free, cut), refit, rng) > 0)


MOVES = (cut_between, cut_around, cut_again)
CHANCES = (5, 8, 5)


def moved(posterior: Array, refit: Refit, rng: Generator) -> Array:
    """The posterior after one move, chosen at random."""
    return MOVES[choose(CHANCES, rng)](posterior.copy(), refit, rng)


def _dissolve(shares: Array, rng: Generator) -> int:
    """Empty a component, more likely one that overlaps others. Its rows go to their next best."""
    overlap = 1 - (shares**2).sum(axis=0) / shares.sum(axis=0)
    free = choose(overlap + 0.02, rng)
    shares[:, free] = 0.0
    shares /= shares.sum(axis=1, keepdims=True)
    return free


def _nearness(
    shares: Array, cut: int, seeds: tuple[int, ...], refit: Refit, rng: Generator
) -> Array:
    """Put each seed on a row of `cut`. The model's own E-step then tells which rows are near it."""
    seeded, parent = shares + BLUR * (len(seeds) - 1), shares[:, cut]
    seeded[:, seeds] = parent[:, None] * min(0.1, SEED_MASS / parent.sum())
    for column in seeds:
        seeded[choose(parent, rng)] = np.arange(shares.shape[1]) == column
    near = refit(seeded / seeded.sum(axis=1, keepdims=True))
    return np.nan_to_num(np.log(near[:, seeds[0]] / near[:, cut]))


def _split(shares: Array, parent: int, child: int, taken: np.ndarray) -> Array:
    shares[:, child] = shares[:, parent] * np.clip(taken, BLUR, 1 - BLUR)
    shares[:, parent] -= shares[:, child]
    return shares


def choose(weights: Array | tuple[float, ...], rng: Generator) -> int:
    edges = np.cumsum(weights)
    return int(np.searchsorted(edges, rng.random() * edges[-1]))

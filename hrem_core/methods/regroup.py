"""The moves on all components at once. Among many, a move on one pair seldom mends the right one.

Like those of `moves`, they never see the data. Their `refit` must take any number of components,
and rows whose shares do not sum to 1.
"""

import math

import numpy as np
from numpy.random import Generator

from hrem_core.contract import Array
from hrem_core.methods.moves import BLUR, Refit, choose

SEED_MASS = 0.1  # rows' worth of all the data that a seed gets beside its own row
MERGED = 0.8  # of the surplus components, at most, in one round


def regrouped(shares: Array, refit: Refit, rng: Generator) -> Array:
    """Cut every component in two, and merge pairs until as many are left as before."""
    k, halves = shares.shape[1], _halves(shares, refit, rng)
    halves = refit(_padded(halves, np.tile(shares, 2)))
    while (surplus := halves.shape[1] - k) > 0:
        halves = _merged(halves, math.ceil(MERGED * surplus), refit)
    return halves


def reweighted(shares: Array, refit: Refit, rng: Generator) -> Array:
    """An em step with random weights on the rows. It frees those that a fit has bent towards."""
    weights = rng.exponential(size=(len(shares), 1))
    return refit(shares * (weights / weights.mean()))


def _halves(shares: Array, refit: Refit, rng: Generator) -> Array:
    """Cut each component between two of its rows.

    The seeds are shaped like all the data: a parent's own shape would hide the gap inside it.
    """
    rows, k = shares.shape
    seeds = np.full((rows, 2 * k), SEED_MASS / rows)
    for column in range(2 * k):
        seeds[choose(shares[:, column % k], rng), column] += 1
    near = refit(seeds)
    side = np.clip(near[:, :k] > near[:, k:], BLUR, 1 - BLUR)
    return np.hstack([shares * side, shares * (1 - side)])


def _merged(shares: Array, most: int, refit: Refit) -> Array:
    """One em step, and then the merges that lose the least likelihood.

    Each component's union with its nearest is fitted beside them, so that the posterior holds the
    ratio of the pair's density to the union's.
    """
    k, sizes = shares.shape[1], np.sqrt(shares.sum(axis=0))
    nearest = (shares.T @ shares / sizes - np.diag(np.full(k, np.inf))).argmax(axis=1)
    first, second = np.unique(np.sort([np.arange(k), nearest], axis=0), axis=1)
    unions = shares[:, first] + shares[:, second]
    fitted = refit(np.hstack([_padded(shares, shares + shares[:, nearest]), unions]))
    losses = (unions * np.log((fitted[:, first] + fitted[:, second]) / fitted[:, k:])).sum(axis=0)
    shares = fitted[:, :k] / fitted[:, :k].sum(axis=1, keepdims=True)
    is_free, is_kept = np.ones((2, k), bool)
    for pair in np.argsort(losses)[:most]:
        if is_free[both := [first[pair], second[pair]]].all():
            shares[:, both[0]] += shares[:, both[1]]
            is_free[both] = is_kept[both[1]] = False
    return shares[:, is_kept]


def _padded(shares: Array, lenders: Array) -> Array:
    """Small components collapse easily, so each borrows a row's worth."""
    return shares + lenders / lenders.sum(axis=0)

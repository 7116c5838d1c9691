"""The feasible moves around one point: a coordinate for each entry that may move.

A move adds to the entries. A simplex is then scaled back to its sum, and a covariance mirrored.
So every coordinate has the name of an entry, and a fixed entry is simply left out.
"""

import math
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.packed import PackedModel

Which: TypeAlias = Any  # an index into the coordinates: one, an array of them, or a slice

WIDE = 0.1  # a move this large breaks any equality, and an inequality in one direction at most


class Chart:
    """`entries` are the places in w that move. An entry exactly on a bound does not.

    `below` and `above` are each one's room, and `reach` is a large move that stays inside it.
    """

    def __init__(
        self, model: PackedModel, w: Array, other: Array, only: np.ndarray | bool = True
    ) -> None:
        """`other` is a point that shows how large entries can be. `only` masks those to move."""
        self.model, self.w, space = model, w, model.space
        below, above, size = w - space.lower, space.upper - w, np.empty_like(w)
        mirror, is_pivot = np.arange(w.size), np.zeros(w.size, bool)
        for part in (part for part in space.parts if part.of(w).size):
            size[part.where] = max(np.abs(part.of(point)).max() for point in (w, other)) or 1.0
            if part.constraint.kind == "covariance":
                part.of(mirror)[...] = part.of(mirror).mT.copy()
                below[part.where] = above[part.where] = _room_in_matrices(part.of(w)).ravel()
            elif part.constraint.kind == "simplex":
                free = part.of(w) * ~part.of(space.held)
                part.of(is_pivot)[...] = free.argmax(-1)[..., None] == np.arange(part.shape[-1])
                part.of(below)[...] *= (free > 0).sum(axis=-1, keepdims=True) > 1
            elif part.constraint.is_guess and part.constraint.low == 0:
                # It may be a probability, so it keeps its side of 1 as well.
                part.of(above)[...] = np.where(part.of(w) <= 1, 1 - part.of(w), np.inf)
        reach = np.minimum(np.minimum(below, above), size)
        self.is_own = mirror <= np.arange(w.size)  # not the upper half of a covariance
        entries = np.flatnonzero(only & ~space.held & self.is_own & (reach > 1e-300))
        if "feasible" in model.functions:
            is_free = [self._is_free(j, mirror[j], WIDE * reach[j]) for j in entries]
            entries = entries[np.array(is_free, bool)]
        self.entries, self._mirrors = entries, mirror[entries]
        self.below, self.above, self.reach = below[entries], above[entries], reach[entries]
        self.sizes = size[entries]
        # The largest entry of a simplex can do nothing that the others together cannot.
        self.is_spare = is_pivot[entries]

    def at(self, move: Array | float, which: Which = slice(None)) -> Array:
        """The parameters after a move of the chosen coordinates."""
        return self._moved(self.entries[which], self._mirrors[which], move)

    def value(self, w: Array) -> float:
        """The objective at a point of our choosing. It is NaN if that is not feasible."""
        model = self.model
        value = model.kernels.objective(w) if model.guards_itself or model.allows(w) else math.nan
        return value if math.isfinite(value) else math.nan

    def _moved(self, entries: Which, mirrors: Which, move: Array | float) -> Array:
        w = self.w.copy()
        w[mirrors] = w[entries] = self.w[entries] + move
        self.model.space.mend(w, self.w)
        return w

    def _is_free(self, entry: Which, mirror: Which, move: float) -> bool:
        """`feasible` tolerates rounding in an equality, which a small move would exploit."""
        return any(self.model.allows(self._moved(entry, mirror, m)) for m in (move, -move))


def _room_in_matrices(matrices: Array) -> Array:
    """How far each entry can move, with its mirror image, and leave its matrix definite."""
    with suppress(np.linalg.LinAlgError):
        inverse = np.linalg.inv(matrices)
        root = np.sqrt(np.diagonal(inverse, axis1=-2, axis2=-1))
        return np.nan_to_num(1 / (np.abs(inverse) + root[..., :, None] * root[..., None, :]))
    return np.zeros_like(matrices)


def varied(
    model: PackedModel, w: Array, other: Array, rng: np.random.Generator, spread: float
) -> Array:
    """A random feasible point around w. Entries that `other` shares with it stay as they are."""
    chart, sizes = Chart(model, w, other, only=other != w), np.empty_like(w)
    for part in model.space.parts:
        # A real entry varies as it does between the two points and along the first axis.
        both = np.array([part.of(w), part.of(other)])
        if both.size:
            part.of(sizes)[...] = np.ptp(both, axis=(0, 1)[: both.ndim]) / 2
    room = np.minimum(chart.below, chart.above)
    draws = spread * rng.standard_normal(room.size)
    inward = np.where(chart.below <= chart.above, 1.0, -1.0)
    for share in (1, 0.3, 0.1):
        move = np.where(
            room < np.inf,
            inward * room * np.expm1(share * draws),
            sizes[chart.entries] * share * draws,
        )
        point = chart.at(np.clip(move, -0.9 * chart.below, 0.9 * chart.above))
        if math.isfinite(chart.value(point)):
            return point
    return w

"""The small moves that keep parameters feasible.

`feasible` can only refuse a move, and it tolerates rounding in an equality. So where no constraints
are declared, the usual equalities are read off the parameters and kept exactly, and an array under
any other is left alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.space import Constraint, is_symmetric, simplex_axes
from verification.strategies.emissions import Arrays

WIDE = 0.1  # a move this large breaks any equality, and an inequality in one direction at most


@dataclass(frozen=True)
class Move:
    """A curve through the parameters, along which one entry leads."""

    params: Arrays
    key: str
    index: tuple[int, ...]
    curve: Callable[[tuple[int, ...], float], Array]

    def by(self, amount: float) -> Arrays:
        """The parameters after a move of this relative size."""
        return {**self.params, self.key: self.curve(self.index, amount)[()]}

    def __str__(self) -> str:
        return self.key + (str(list(self.index)) if self.index else "")


def feasible_moves(
    params: Arrays,
    key: str,
    declared: Constraint | None,
    is_feasible: Callable[[Arrays], bool],
    most: int,
) -> Iterator[Move]:
    """Up to `most` moves of one array.

    Moves are relative, so none leaves a boundary that EM cannot leave, such as a zero weight.
    """
    value = np.asarray(params[key])
    if value.dtype.kind != "f" or not value.size:
        return
    indices = list(np.ndindex(value.shape))
    if declared and declared.kind == "interval":
        curve = partial(_between, value, declared)
    elif declared and declared.kind == "covariance":
        curve = partial(_symmetric, value)
        indices = [index for index in indices if index[-2] <= index[-1]]
    elif axes := [value.ndim - 1] if declared else simplex_axes(value):
        if len(axes) > 1:  # rows or columns? It cannot be told here.
            return
        curve = partial(_on_simplex, value, axes[0])
    elif simplex_axes(np.exp(value)) == [value.ndim - 1]:
        curve = partial(_on_log_simplex, value)
    elif not any(is_feasible({**params, key: value[()] * (1 + side)}) for side in (WIDE, -WIDE)):
        return
    elif is_symmetric(value):
        curve = partial(_symmetric, value)
        indices = [index for index in indices if index[-2] <= index[-1]]
    else:
        curve = partial(_alone, value)
    for position in np.random.default_rng(0).permutation(len(indices))[:most]:
        move = Move(params, key, indices[position], curve)
        sides = sum(is_feasible(move.by(side)) for side in (WIDE, -WIDE))
        # Only a covariance has room on both sides of 0; other arrays can be symmetric by chance.
        if sides > (curve.func is _symmetric and move.index[-1] != move.index[-2]):
            yield move


def _on_simplex(value: Array, axis: int | None, index: tuple[int, ...], amount: float) -> Array:
    moved = value.copy()
    moved[index] *= np.exp(amount)
    return moved * (value.sum(axis, keepdims=True) / moved.sum(axis, keepdims=True))


def _on_log_simplex(value: Array, index: tuple[int, ...], amount: float) -> Array:
    moved = value.copy()
    moved[index] += amount
    return moved - np.logaddexp.reduce(moved, axis=-1, keepdims=True)


def _symmetric(value: Array, index: tuple[int, ...], amount: float) -> Array:
    *matrix, row, column = index
    moved, diagonal = value.copy(), np.diagonal(value[tuple(matrix)])
    moved[index] += amount * np.sqrt(abs(diagonal[row] * diagonal[column]))
    moved[*matrix, column, row] = moved[index]
    return moved


def _alone(value: Array, index: tuple[int, ...], amount: float) -> Array:
    """The entry keeps its side of 0 and of 1, in case `feasible` leaves that unsaid."""
    moved, entry = value.copy(), value[index]
    moved[index] += amount * (min(abs(entry), abs(1 - entry)) if value.any() else 1.0)
    return moved


def _between(value: Array, bounds: Constraint, index: tuple[int, ...], amount: float) -> Array:
    moved, room = value.copy(), np.minimum(value - bounds.low, bounds.high - value)[index]
    moved[index] += amount * min(room, np.abs(value).max() or 1.0)
    return moved

"""Named parameters with their constraints, and the one vector that they are packed into."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.constraints import ROUNDING, Constraint

Params: TypeAlias = dict[str, Any]  # each a number, an array, or a list of unequal arrays

KEPT_ROOM = 0.1  # an extrapolation keeps this share of an entry's distance to its bound


@dataclass(frozen=True)
class Part:
    """One array: a parameter, or one item of a parameter that is a list."""

    key: str
    item: int | None
    shape: tuple[int, ...]
    where: slice
    constraint: Constraint
    whole: np.dtype[Any] | None  # its type, if it holds whole numbers

    @property
    def name(self) -> str:
        return self.key if self.item is None else f"{self.key}[{self.item}]"

    def of(self, w: np.ndarray) -> np.ndarray:
        """A view of its entries in a packed vector."""
        return w[self.where].reshape(self.shape)


def arrays_in(params: Params) -> Iterator[tuple[str, int | None, Any]]:
    """Each array, with its parameter's name and its place in that parameter's list."""
    for key, value in params.items():
        for item, array in enumerate(value) if isinstance(value, list) else [(None, value)]:
            yield key, item, array


def as_lists(params: Params) -> Params:
    """Parameters as JSON holds them."""
    return {
        key: [np.asarray(a).tolist() for a in value]
        if isinstance(value, list)
        else np.asarray(value).tolist()
        for key, value in params.items()
    }


class Space:
    """The parameters of one model on one data set. The example's whole numbers stay whole."""

    def __init__(
        self,
        example: Params,
        constraints: Mapping[str, Constraint],
        fixed: Mapping[str, Any] | None = None,
    ) -> None:
        self.parts: list[Part] = []
        self.size = 0
        for key, item, array in arrays_in(example):
            where = slice(self.size, self.size + array.size)
            whole = None if array.dtype.kind == "f" else array.dtype
            self.parts.append(Part(key, item, array.shape, where, constraints[key], whole))
            self.size = where.stop
        self._lengths = {key: len(v) for key, v in example.items() if isinstance(v, list)}
        self.keys = list(example)
        self.lower, self.upper = np.empty((2, self.size))
        # `held` entries are never moved by us: fixed, whole, or under an equality we cannot keep.
        self.fixed, self.held = np.zeros((2, self.size), bool)
        for part in self.parts:
            self._describe(part, (fixed or {}).get(part.key, False))
        self.simplexes = [part for part in self.parts if part.constraint.kind == "simplex"]
        self._holds_any = bool(self.held.any())
        self.is_box = (
            all(part.constraint.is_pair for part in self.parts)
            and bool(np.isfinite(self.upper - self.lower).all())
            and not self._holds_any
        )

    def _describe(self, part: Part, mask: Any) -> None:
        constraint = part.constraint
        axes = {"simplex": 1, "covariance": 2}.get(constraint.kind, 0)
        if len(part.shape) < axes or (axes == 2 and part.shape[-1] != part.shape[-2]):
            raise InputError(
                f"{part.name!r} has shape {part.shape}, and so cannot be {constraint}; "
                f'did you mean "{"probability" if axes == 1 else "positive"}"?'
            )
        try:
            part.of(self.lower)[...], part.of(self.upper)[...] = constraint.low, constraint.high
            is_listed = part.item is not None and not isinstance(mask, bool)
            part.of(self.fixed)[...] = mask[part.item] if is_listed else mask
        except (ValueError, IndexError):
            raise InputError(
                f"{part.name!r} has shape {part.shape}, which its bounds or its mask in `fixed` "
                "do not fit"
            ) from None
        if axes == 2:
            part.of(self.fixed)[...] |= part.of(self.fixed).mT
        is_held = part.whole is not None or constraint.kind == "unknown"
        self.held[part.where] = self.fixed[part.where] | is_held

    def pack(self, params: Params, out: Array | None = None) -> Array:
        """The parameters as one vector. Wrong names, shapes or types raise `InputError`."""
        out = np.empty(self.size) if out is None else out
        if not isinstance(params, Mapping) or params.keys() != {*self.keys}:
            got = f"the names {list(params)}" if isinstance(params, Mapping) else f"{params!r:.80}"
            raise InputError(f"{got}, not a dict with the names {self.keys}")
        for key, length in self._lengths.items():
            if not isinstance(params[key], list | tuple) or len(params[key]) != length:
                raise InputError(f"{params[key]!r:.60} for {key!r}, not a list of {length} arrays")
        for part in self.parts:
            given = params[part.key] if part.item is None else params[part.key][part.item]
            if (array := as_numbers(given)) is None:
                raise InputError(f"{given!r:.60} for {part.name!r}, not an array of numbers")
            if array.shape != part.shape:
                raise InputError(
                    f"the wrong shape for {part.name!r}: {array.shape}, not {part.shape}"
                )
            out[part.where] = array.ravel()
        return out

    def unpack(self, w: np.ndarray) -> Params:
        """Fresh arrays, by name. Only a vector of floats has its whole numbers made so."""
        w, params = w.copy(), Params()
        for part in self.parts:
            array = w[part.where].reshape(part.shape) if part.shape else w[part.where.start]
            if part.whole is not None and w.dtype == float:
                array = array.astype(part.whole)
            if part.item is None:
                params[part.key] = array
            else:
                params.setdefault(part.key, []).append(array)
        return params

    def part_at(self, entry: int | np.integer) -> Part:
        return next(part for part in self.parts if entry < part.where.stop)

    def entry_name(self, entry: int | np.integer) -> str:
        """An entry of the packed vector as a user would write it, such as `means[2, 0]`."""
        part = self.part_at(entry)
        index = np.unravel_index(entry - part.where.start, part.shape)
        return part.name + (str([int(i) for i in index]) if index else "")

    def complaint(self, w: Array, rounding: float = ROUNDING) -> str:
        """The first declared constraint that is broken; or ""."""
        for part in self.parts:
            constraint = part.constraint
            if not constraint.is_guess and (cause := constraint.complaint(part.of(w), rounding)):
                return f"{part.name!r} must be {constraint}, and it {cause}"
        return ""

    def mend(self, w: Array, anchor: Array) -> None:
        """Give a moved point the held entries and the sums that its feasible anchor has."""
        if self._holds_any:
            w[self.held] = anchor[self.held]
        for part in self.simplexes:
            rows, is_free = part.of(w), ~part.of(self.held) if self._holds_any else True
            wanted, found = (
                np.add.reduce(a, axis=-1, keepdims=True, where=is_free)
                for a in (part.of(anchor), rows)
            )
            np.multiply(rows, wanted / (found + 1e-320), out=rows, where=is_free)

    def pull_inside(self, w: Array, anchor: Array) -> None:
        """Cut an extrapolation from a feasible anchor back to the constraints.

        It stops short of a bound, since EM can never leave a probability of exactly 0.
        """
        near = KEPT_ROOM * anchor
        np.maximum(w, (1 - KEPT_ROOM) * self.lower + near, out=w)
        np.minimum(w, (1 - KEPT_ROOM) * self.upper + near, out=w)
        self.mend(w, anchor)

    def shaken(self, w: Array, share: float, pattern: int) -> Array:
        """The point with each entry moved by up to this share of itself. The sign mirrors it."""
        moved = w * (1 + share * np.cos(math.e * (pattern + 1) * np.arange(1, w.size + 1)))
        for part in self.parts:
            if part.constraint.kind == "covariance":
                part.of(moved)[...] = (part.of(moved) + part.of(moved).mT) / 2
        np.clip(moved, self.lower, self.upper, out=moved)
        self.mend(moved, w)
        return moved


def as_numbers(value: Any) -> np.ndarray | None:
    """The value as an array of real numbers, or None if it is no such thing."""
    try:
        array = np.asarray(value)
    except Exception:  # its conversion may be the user's code
        return None
    return array if array.dtype.kind in "biuf" else None

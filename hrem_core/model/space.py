"""Named parameters with their constraints, and the one vector that they are packed into."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name

Params: TypeAlias = dict[str, Any]

ROUNDING = 1e-8  # allowed in a sum of probabilities, a bound or a symmetry, in double precision
KEPT_ROOM = 0.1  # an extrapolation keeps this share of an entry's distance to its bound


@dataclass(frozen=True)
class Constraint:
    """What one array must satisfy. "unknown" marks an equality that we cannot keep."""

    name: str
    kind: Literal["interval", "simplex", "covariance", "unknown"] = "interval"
    low: Any = -math.inf
    high: Any = math.inf

    def complaint(self, value: Array, rounding: float = ROUNDING) -> str:
        """How the array breaks the constraint, or "" if it does not."""
        if not np.isfinite(value).all():
            return "is not finite"
        if self.kind == "covariance":
            return _covariance_complaint(value, rounding)
        if self.name == "positive" and np.any(value <= 0):
            return f"has an entry that is not positive, {np.min(value):.6g}"
        for side, bound, sign in (("below", self.low, -1), ("above", self.high, 1)):
            if np.any(beyond := sign * (value - bound) > rounding * np.abs(bound)):
                entry, limit = (np.broadcast_to(a, beyond.shape)[beyond][0] for a in (value, bound))
                return f"has the entry {entry:.6g}, which is {side} {limit:.6g}"
        if self.kind == "simplex" and np.abs((sums := np.sum(value, -1)) - 1).max() > rounding:
            return f"sums to {np.ravel(sums)[np.abs(sums - 1).argmax()]:.10g}, not to 1"
        return ""

    @property
    def is_scale(self) -> bool:
        """Whether the array may hold variances, which a collapse takes to zero."""
        is_near_zero = (self.low >= 0) & (self.low <= 1e-5 * self.high)
        is_interval = self.kind == "interval" and self.name != "probability"
        return self.kind == "covariance" or (is_interval and bool(np.any(is_near_zero)))


NAMED = {
    constraint.name: constraint
    for constraint in (
        Constraint("real"),
        Constraint("positive", low=0.0),
        Constraint("nonnegative", low=0.0),
        Constraint("probability", low=0.0, high=1.0),
        Constraint("simplex", "simplex", low=0.0),
        Constraint("covariance", "covariance"),
    )
}


def _covariance_complaint(value: Array, rounding: float) -> str:
    if value.ndim < 2 or value.shape[-1] != value.shape[-2]:
        return f"has shape {value.shape}, and its last two axes are not square"
    if np.abs(value - value.mT).max() > rounding * np.abs(value).max():
        return "is not symmetric"
    try:
        np.linalg.cholesky(value)
    except np.linalg.LinAlgError:
        return "is not positive definite"
    return ""


def read_constraints(declared: Any) -> dict[str, Constraint]:
    """The constraints of a model file: for each parameter, a word or a pair of bounds."""
    if not isinstance(declared, Mapping) or not declared:
        raise InputError(
            'constraints must be a dict such as {"weights": "simplex", "means": "real"}, '
            f"not {declared!r:.80}"
        )
    return {name: _read_constraint(name, given) for name, given in declared.items()}


def _read_constraint(name: str, given: Any) -> Constraint:
    if isinstance(given, str):
        if given not in NAMED:
            raise unknown_name(f"constraint of {name!r}:", given, NAMED)
        return NAMED[given]
    try:
        low, high = (
            np.array(sign * math.inf if bound is None else bound, float)[()]
            for sign, bound in zip((-1, 1), given, strict=True)
        )
        if np.all(low <= high):
            return Constraint("between its bounds", low=low, high=high)
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"the constraint of {name!r} must be one of {', '.join(NAMED)}, or a pair of bounds "
        f"(low, high) with low <= high, not {given!r:.80}"
    )


def broken_constraint(
    params: Params, constraints: Mapping[str, Constraint], rounding: float = ROUNDING
) -> str:
    """The first constraint that is broken, by the name of its parameter; or ""."""
    for name, constraint in constraints.items():
        if complaint := constraint.complaint(np.asarray(params[name]), rounding):
            return f"{name!r} must be {_with_article(constraint.name)}, and it {complaint}"
    return ""


def _with_article(name: str) -> str:
    return f"a {name}" if name in ("probability", "simplex", "covariance") else name


def guess_constraints(points: Sequence[Params]) -> dict[str, Constraint]:
    """The narrowest usual constraint that each parameter keeps at all of these points."""
    return {name: _guess([np.asarray(p[name], float) for p in points]) for name in points[0]}


def _guess(values: list[Array]) -> Constraint:
    def holds(name: str) -> bool:
        return not any(NAMED[name].complaint(value, 1e-6) for value in values)

    if is_symmetric(values[0]) and np.all(values[0] == np.eye(values[0].shape[-1])):
        return NAMED["covariance" if holds("covariance") else "real"]  # its rows sum to 1 by chance
    if values[0].ndim and values[0].size and holds("simplex"):
        return NAMED["simplex"]
    with np.errstate(over="ignore"):
        if all(simplex_axes(value) or simplex_axes(np.exp(value)) for value in values):
            return Constraint("real", "unknown") if values[0].size > 1 else NAMED["real"]
    if is_symmetric(values[0]) and holds("covariance"):
        return NAMED["covariance"]
    if not np.any(values):
        return NAMED["real"]
    return NAMED[next(filter(holds, ("positive", "nonnegative")), "real")]


def simplex_axes(value: Array) -> list[int | None]:
    """The axes along which an array holds probabilities; None stands for the whole array."""
    if not value.size or value.min() < 0:
        return []
    axes: list[int | None] = [*range(value.ndim)]
    axes = [axis for axis in axes if np.abs(value.sum(axis=axis) - 1).max() <= 1e-6]
    return axes or ([None] if value.size > 1 and abs(value.sum() - 1) < 1e-6 else [])


def is_symmetric(value: Array) -> bool:
    """Whether an array holds symmetric matrices, of at least two rows, in its last two axes."""
    if value.ndim < 2 or not value.shape[-1] == value.shape[-2] > 1:
        return False
    return bool(np.abs(value - value.mT).max() <= 1e-6 * np.abs(value).max())


class Space:
    """The parameters of one model on one data set."""

    def __init__(
        self, example: Params, constraints: Mapping[str, Constraint], fixed: Iterable[str] = ()
    ) -> None:
        self.constraints, self.fixed = dict(constraints), frozenset(fixed)
        self.shapes = {name: np.shape(value) for name, value in example.items()}
        cuts = np.cumsum([0, *map(math.prod, self.shapes.values())]).tolist()
        self.slices = dict(zip(self.shapes, map(slice, cuts, cuts[1:]), strict=True))
        self.size = cuts[-1]
        self.lower, self.upper = np.empty(self.size), np.empty(self.size)
        for name, constraint in constraints.items():
            for ends, bound in ((self.lower, constraint.low), (self.upper, constraint.high)):
                ends[self.slices[name]] = np.broadcast_to(bound, self.shapes[name]).ravel()
        self._layout = [
            (name, where if shape else where.start, shape if len(shape) > 1 else None)
            for (name, where), shape in zip(self.slices.items(), self.shapes.values(), strict=True)
        ]
        types = {name: np.asarray(example[name]).dtype for name in self.fixed}
        self._whole = {name: dtype for name, dtype in types.items() if dtype.kind != "f"}

    def pack(self, params: Params, out: Array | None = None) -> Array:
        """The parameters as one vector. Wrong names or shapes raise `InputError`."""
        out = np.empty(self.size) if out is None else out
        try:
            for name, shape in self.shapes.items():
                value = np.asarray(params[name])
                if value.shape != shape:
                    raise InputError(f"{name!r} must have shape {shape}, not {value.shape}")
                out[self.slices[name]] = value.ravel()
            if len(params) == len(self.shapes):
                return out
        except (KeyError, TypeError, IndexError):
            pass
        got = f"the names {list(params)}" if isinstance(params, Mapping) else f"{params!r:.80}"
        raise InputError(
            f"expected a dict of numbers with the names {list(self.shapes)}, not {got}"
        )

    def unpack(self, w: Array) -> Params:
        """Fresh arrays, by name."""
        w = w.copy()
        params = {
            name: w[where].reshape(shape) if shape else w[where]
            for name, where, shape in self._layout
        }
        for name, dtype in self._whole.items():
            params[name] = params[name].astype(dtype)
        return params

    def pull_inside(self, w: Array, anchor: Array) -> None:
        """Cut an extrapolation from a feasible anchor back to the bounds and the sums of 1.

        It stops short of a bound, since EM can never leave a probability of exactly 0.
        """
        near = KEPT_ROOM * anchor
        np.maximum(w, (1 - KEPT_ROOM) * self.lower + near, out=w)
        np.minimum(w, (1 - KEPT_ROOM) * self.upper + near, out=w)
        for name, constraint in self.constraints.items():
            if constraint.kind == "simplex":
                rows = w[self.slices[name]].reshape(-1, self.shapes[name][-1])
                rows /= rows.sum(axis=1, keepdims=True)

"""What an array of parameters must satisfy, and how a model declares it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name

ROUNDING = 1e-8  # allowed in a sum of probabilities, a bound or a symmetry, in double precision


@dataclass(frozen=True)
class Constraint:
    """What one array must satisfy. "unknown" marks an equality that we cannot keep."""

    name: str
    kind: Literal["interval", "simplex", "covariance", "unknown"] = "interval"
    low: Any = -math.inf
    high: Any = math.inf
    is_guess: bool = False  # a guess limits our own moves, and accuses no step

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
    def is_pair(self) -> bool:
        """Whether it is a pair of bounds that the user chose."""
        return self.name not in NAMED

    def __str__(self) -> str:
        is_noun = self.name in ("probability", "simplex", "covariance")
        return f"a {self.name}" if is_noun else self.name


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

"""Moving all parameters at once, within their constraints: nudges, and a general optimiser."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy.optimize import minimize

from hrem_core.contract import Array
from hrem_core.model.door import Data
from hrem_core.model.space import Params, Space
from hrem_core.running.coordinates import FROM_FREE, TO_FREE, converter
from hrem_core.running.region import least_margins, on_bound
from verification.checks.model.moves import WIDE
from verification.checks.model.subject import Subject


class _OutOfCalls(Exception):
    """The optimiser has used its calls."""


class Neighbourhood:
    """Parameters around a centre, as offsets in which 1 is a fair-sized move in any coordinate.

    Fixed parameters, whole numbers and entries that are on a bound do not move.
    """

    def __init__(
        self, subject: Subject, centre: Params, data: Data, others: Sequence[Params] = ()
    ) -> None:
        """`others` are further parameters for the same data, which show how far entries vary."""
        self.subject, self.centre, self.data = subject, centre, data
        points = [centre, *others]
        whole = {name for name in centre if all(p[name].dtype.kind != "f" for p in points)}
        constraints = subject.constraints(*points)
        tied = {
            name for name in centre if constraints[name].kind == "interval" and self._is_tied(name)
        }
        self._space = space = Space(centre, constraints, subject.fixed | whole | tied)
        self._convert, free = converter(space).call, np.zeros((len(points), space.size))
        for params, z in zip(points, free, strict=True):
            self._convert(TO_FREE, space.pack(params), z)
        margins = least_margins(space, free) * ~on_bound(space, free[0])
        self._origin, self._moved = free[0], np.flatnonzero(margins)
        self._margins, self.size = margins[self._moved], len(self._moved)

    def _is_tied(self, name: str) -> bool:
        """Whether `feasible` keeps an equality here. A move could exploit its tolerance."""
        if "feasible" not in self.subject.functions:
            return False
        scaled = (self.centre | {name: self.centre[name] * (1 + side)} for side in (WIDE, -WIDE))
        return all(np.isnan(self.subject.value_or_nan(params, self.data)) for params in scaled)

    def at(self, offset: Array) -> Params:
        z, w = self._origin.copy(), self._space.pack(self.centre)
        z[self._moved] += offset * self._margins
        self._convert(FROM_FREE, z, w)
        return self._space.unpack(w)

    def value(self, offset: Array) -> float:
        return self.subject.value_or_nan(self.at(offset), self.data)

    def entry(self, j: int) -> tuple[str, tuple[int, ...]]:
        """The parameter and the index that a coordinate belongs to."""
        at, slices = self._moved[j], self._space.slices
        name = next(name for name, where in slices.items() if where.start <= at < where.stop)
        index = np.unravel_index(at - slices[name].start, self._space.shapes[name])
        return name, tuple(map(int, index))

    def minimise(self, offset: Array, reach: float, calls: int, most: int) -> tuple[Array, float]:
        """The lowest point that L-BFGS-B finds within `reach`, in up to `most` coordinates."""
        chosen = np.random.default_rng(0).permutation(self.size)[:most]
        best: list[Any] = [offset, self.value(offset)]
        first = self.subject.calls
        if not np.isfinite(level := best[1]):
            return offset, np.inf

        def objective(part: Array) -> float:
            if self.subject.calls > first + calls:
                raise _OutOfCalls
            moved = offset.copy()
            moved[chosen] = part
            if (value := self.value(moved)) < best[1]:
                best[:] = moved, value
            return value - level if np.isfinite(value) else 1 + abs(level)

        options = {"ftol": 1e-15, "gtol": 1e-10, "eps": 10 * self.subject.precision**0.5}
        with suppress(_OutOfCalls):
            bounds = [(-reach, reach)] * len(chosen)
            minimize(objective, offset[chosen], method="L-BFGS-B", bounds=bounds, options=options)  # type: ignore[call-overload]
        return best[0], best[1]

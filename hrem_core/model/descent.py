"""Bringing an iteration to rest in few steps, by squared extrapolation."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.packed import PackedModel

Advance = Callable[[Iterate], Iterate]


def leap_along(a: Array, b: Array, c: Array, units: Array, longest: float) -> tuple[Array, float]:
    """SQUAREM's extrapolation of three em iterates, and its length in steps."""
    pace, bend = b - a, c - 2 * b + a
    r, v = pace / units, bend / units
    length = min(longest, float(abs(r @ v) / (v @ v + 1e-300)))  # the authors' first scheme
    return a + 2 * length * pace + length**2 * bend, length


def settle(
    model: PackedModel, advance: Advance, point: Iterate, least: float, most_steps: int
) -> tuple[Iterate, bool]:
    """Step until two steps change the objective by no more than this share of its magnitude.

    Returns the end, and whether it got there. The end is always the result of a plain step.
    """
    for _ in range(most_steps // 4):
        first = advance(point)
        third = advance(second := advance(first))
        if np.ptp([first.value, second.value, third.value]) <= least * model.magnitude(third.value):
            return third, True
        point = _leap(model, advance, first, second, third) if point.steps > 5 else third
    return point, False


def _leap(model: PackedModel, advance: Advance, *points: Iterate) -> Iterate:
    """The step from a leap, which is shortened until that is feasible and no worse."""
    (a, b, c), last, longest = (point.w for point in points), points[-1], 1e3
    while True:
        w, length = leap_along(a, b, c, model.units(c), longest)
        if not length > 1.5:
            return last
        # The model never chose this point, so whatever goes wrong from it is not held against it.
        with suppress(Fault, Excused):
            if (
                model.make_feasible(w, c)
                and (landed := advance(Iterate(w, np.inf, last.steps))).value <= last.value
            ):
                return landed
        longest = length / 4

"""Bringing an iteration to rest in few steps."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hrem_core.methods.squarem import leap_along
from hrem_core.model.space import Params
from verification.checks.model.trajectory import Iterate, Trajectory, size
from verification.engine.check import NotJudged, Violation

MOST_STEPS = 120
NEARLY = 1e-10  # of 1 + |objective|: a step that gains less has settled enough for a first look


def is_nearly_settled(trajectory: Trajectory, before: Iterate, after: Iterate) -> bool:
    return abs(after.value - before.value) <= max(NEARLY, trajectory.at_rest) * (
        1 + abs(before.value)
    )


def settle(
    trajectory: Trajectory, point: Iterate, done: Callable[[Trajectory, Iterate, Iterate], bool]
) -> tuple[Iterate, bool]:
    """Step until two steps in a row satisfy `done`. Returns the end, and whether they did."""
    for _ in range(MOST_STEPS // 3):
        first = trajectory.advance(point)
        second = trajectory.advance(first)
        third = trajectory.advance(second)
        if done(trajectory, first, second) and done(trajectory, second, third):
            trajectory.require_healthy(third.params)
            return third, True
        point = _leap(trajectory, first, second, third) if point.steps > 5 else third
    trajectory.require_healthy(point.params)
    return point, False


def _leap(trajectory: Trajectory, *points: Iterate) -> Iterate:
    """SQUAREM's leap from three iterates, shortened until it is feasible and no worse."""
    last = points[-1]
    keys = [key for key, value in last.params.items() if value.dtype.kind == "f" and size(value)]
    if not keys:
        return last
    a, b, c = (
        np.concatenate([np.ravel(point.params[key]) for key in keys], dtype=float)
        for point in points
    )
    sizes = [last.params[key].size for key in keys]
    units, longest = np.repeat([size(last.params[key]) for key in keys], sizes), 1e3
    while True:
        w, length = leap_along(a, b, c, units, longest)
        if not length > 1.5:
            return last
        parts = zip(keys, np.split(w, np.cumsum(sizes)[:-1]), strict=True)
        ahead = {key: part.reshape(last.params[key].shape)[()] for key, part in parts}
        leap = replace(last, params=last.params | ahead)
        # The model never chose this point, so whatever goes wrong from it is not held against it.
        with suppress(Violation, NotJudged):
            if _keeps_signs(last.params, ahead) and not trajectory.subject.why_infeasible(
                leap.params, trajectory.data
            ):
                landed = trajectory.advance(leap)
                if landed.value <= last.value or is_nearly_settled(trajectory, last, landed):
                    return landed
        longest = length / 4


def _keeps_signs(before: Params, after: Params) -> bool:
    return all(after[key].min() >= 0 for key in after if before[key].min() >= 0)

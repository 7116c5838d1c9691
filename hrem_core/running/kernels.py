"""A compiled model as the algorithms call it. A user's model has these methods itself."""

import math

import numpy as np

from hrem_core._jit.decorators import entry_point
from hrem_core._jit.links import Link
from hrem_core._jit.state import compiled, state
from hrem_core._jit.vectors import normalise
from hrem_core.contract import Array
from hrem_core.model.space import KEPT_ROOM, Space

OBJECTIVE, STEP = 0, 1  # the jobs of every compiled model


@state
class Kernels:
    link: Link
    lower: Array
    upper: Array
    simplexes: np.ndarray  # for each array of them: its first entry, its end, and their length

    @compiled
    def objective(self, w: Array) -> float:
        return self.link.call(OBJECTIVE, w, w)

    @compiled
    def step_into(self, w: Array, out: Array) -> None:
        self.link.call(STEP, w, out)

    @compiled
    def make_feasible(self, leap: Array, anchor: Array) -> bool:
        return _pull_inside(leap, anchor, self.lower, self.upper, self.simplexes)


def kernels_of(link: Link, space: Space) -> Kernels:
    rows = [(part.where.start, part.where.stop, part.shape[-1]) for part in space.simplexes]
    return Kernels(link.ready(), space.lower, space.upper, np.array(rows, np.int64).reshape(-1, 3))


@entry_point
def _pull_inside(w: Array, anchor: Array, lower: Array, upper: Array, rows: np.ndarray) -> bool:
    """`Space.pull_inside` as a loop. Returns whether w is finite."""
    total, far = 0.0, 1 - KEPT_ROOM
    for j in range(w.size):
        total, near = total + w[j], KEPT_ROOM * anchor[j]
        w[j] = min(max(w[j], far * lower[j] + near), far * upper[j] + near)
    for i in range(len(rows)):
        normalise(w[rows[i, 0] : rows[i, 1]], rows[i, 2])
    return math.isfinite(total)

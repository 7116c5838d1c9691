"""One look at a point: the objective's slopes and curvature, and the step's Jacobian.

All come from differences. Each coordinate's difference is sized by its own curvature, and serves
as its unit, so nothing depends on the units of the parameters or on the scale of the objective.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.chart import Chart, Which
from hrem_core.model.iterate import Iterate

MOST_TOGETHER = 30  # coordinates: the curvature of all pairs costs their square in calls
FARTHEST = 1e4  # differences: the longest move of one coordinate
NO_CURVATURE = 1e-3  # of the curvature that a difference aims at
NO_ROOM = 1e-3  # of the size of an entry's array


class Look:
    """`slope` and `bend` are the first and second differences of each coordinate of a chart."""

    def __init__(self, chart: Chart, value: float) -> None:
        self.chart, self.point, model = chart, Iterate(chart.w, value), chart.model
        # Half the objective's digits go to rounding, and half to the terms beyond the second.
        self.aim = math.sqrt(model.precision) * model.magnitude(value)
        self.unit, self.slope, self.bend = np.zeros((3, len(chart.entries)))
        share = 1e-4
        for j, reach in enumerate(chart.reach):
            self._measure(j, share * reach)
            if abs(self.bend[j]) > self.aim / 25:  # the next entry is probably alike
                share = self.unit[j] / reach
        # The others are on a bound, or the objective ignores them.
        has_none = np.abs(self.bend) <= NO_CURVATURE * self.aim
        self.is_on_bound = has_none & (chart.reach < NO_ROOM * chart.sizes)
        self.curved = np.flatnonzero(~has_none & ~chart.is_spare)

    def change(self, move: Array | float, which: Which = slice(None)) -> float:
        """How the objective changes with a move of the chosen coordinates, in their units."""
        return self.chart.value(self.at(move, which)) - self.point.value

    def at(self, move: Array | float, which: Which = slice(None)) -> Array:
        return self.chart.at(move * self.unit[which], which)

    @cached_property
    def alone(self) -> Array:
        """Each coordinate's best move, if no other moves."""
        return self.inside(-self.slope / np.maximum(self.bend, 1e-6 * self.aim))

    @cached_property
    def gains(self) -> Array:
        """What each of those moves promises."""
        return -self.alone * (self.slope + self.alone * np.maximum(self.bend, 0) / 2)

    def inside(self, move: Array) -> Array:
        """A move of all coordinates, cut short of their bounds."""
        below, above = (0.9 * room / self.unit for room in (self.chart.below, self.chart.above))
        return np.clip(move, -np.minimum(below, FARTHEST), np.minimum(above, FARTHEST))

    @cached_property
    def hessian(self) -> Array:
        """In the `curved` coordinates, for as many calls as it has entries."""
        matrix = np.diag(self.bend[self.curved])
        for i, j in zip(*np.tril_indices(len(matrix), -1), strict=True):
            pair = self.curved[[i, j]]
            both = self.change(1.0, pair) + self.change(-1.0, pair)
            matrix[i, j] = matrix[j, i] = (both - matrix[i, i] - matrix[j, j]) / 2
        return np.nan_to_num(matrix)

    @cached_property
    def basis(self) -> Array:
        """What a unit of each curved coordinate adds to the parameters, a column each."""
        columns = [(self.at(1.0, j) - self.at(-1.0, j)) / 2 for j in self.curved]
        return np.reshape(columns, (-1, self.chart.w.size)).T

    @cached_property
    def jacobian(self) -> Array:
        """Of the step, in the `curved` coordinates. It holds NaN if the step broke down."""
        rows, after = self.chart.entries[self.curved], np.empty((2, self.chart.w.size))
        changes = np.empty((len(rows), len(rows)))
        for column, j in enumerate(self.curved):
            for side, out in zip((1.0, -1.0), after, strict=True):
                self.chart.model.kernels.step_into(self.at(side, j), out)
            changes[:, column] = (after[0] - after[1])[rows] / 2
        scale = self.unit[self.curved, None]
        return np.linalg.solve(self.basis[rows] / scale, changes / scale).astype(float)

    def newton(self) -> Array:
        """Newton's move of all coordinates. It goes downhill along negative curvature too."""
        move, is_free = self.alone * ~self.chart.is_spare, np.ones(len(self.curved), bool)
        while is_free.any():  # a coordinate that meets its bound stays there, and the others adapt
            free, rows = self.curved[is_free], self.hessian[is_free]
            slope = self.slope[free] + rows[:, ~is_free] @ move[self.curved[~is_free]]
            sizes, directions = np.linalg.eigh(rows[:, is_free])
            along = slope @ directions / np.maximum(np.abs(sizes), 1e-7 * self.aim)
            move[free] = wanted = -directions @ along
            move = self.inside(move)
            if (move[free] == wanted).all():
                break
            is_free[np.flatnonzero(is_free)[np.abs(move[free] / (wanted + 1e-300)).argmin()]] = (
                False
            )
        return move

    def widened(self, move: Array) -> Array:
        """A move of the curved coordinates, as one of all."""
        whole = np.zeros(len(self.unit))
        whole[self.curved] = move
        return whole

    def lowest_along(self, move: Array) -> Iterate:
        """The best of this move and ever shorter ones. It is the point itself if none is lower."""
        best = self.point
        for point in self._along(move):
            if point.value < best.value:
                best = point
            elif best is not self.point:
                break
        return best

    def way_down(self) -> Iterate:
        """The lowest point in the direction of the least curvature, if that is negative."""
        sizes, directions = np.linalg.eigh(self.hessian)
        if not sizes.size or sizes[0] >= 0:
            return self.point
        # The search starts near, so that it stops at the first ridge.
        best = self.point
        for sign in (1.0, -1.0):
            level = self.point.value
            for length in 3.0 ** np.arange(9):
                w = self.at(self.inside(sign * length * self.widened(directions[:, 0])))
                if not (value := self.chart.value(w)) < level:
                    break
                level, best = value, Iterate(w, value) if value < best.value else best
        return best

    def _along(self, move: Array) -> Iterator[Iterate]:
        for share in 3.0 ** -np.arange(9):
            w = self.at(self.inside(share * move))
            yield Iterate(w, self.chart.value(w))

    def _measure(self, j: int, unit: float) -> None:
        longest = min(self.chart.below[j], self.chart.above[j]) / 2
        for _ in range(6):
            self.unit[j] = unit = min(unit, longest)
            up, down = self.change(1.0, j), self.change(-1.0, j)
            if math.isnan(up + down):  # there is a bound that only `feasible` knows
                self.slope[j], self.bend[j], longest = 0.0, 0.0, unit / 30
                continue
            self.slope[j], self.bend[j] = (up - down) / 2, up + down
            factor = math.sqrt(self.aim / (abs(up + down) + 1e-6 * self.aim + 1e-300))
            if factor > 1 / 5 and (factor < 5 or unit == longest):
                return
            unit *= factor

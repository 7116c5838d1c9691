"""The policy on collapse: which points may count as the best.

A descent towards a collapse passes through points that are better than every true optimum. So on
a model that can collapse a point is only *pending*, until an em step from it gains next to nothing
and the fit is sound.
"""

import math

from hrem_core._jit.links import Callback
from hrem_core._jit.state import compiled, state
from hrem_core.contract import Array
from hrem_core.model.packed import PackedModel
from hrem_core.running.point import Point


@state
class Probation:
    applies: bool  # if not, every point counts at once
    settling: float  # a descent has settled once an em step gains no more than this
    pending: Point
    earlier: Point  # the best point before the descent that gave the present one
    collapsed: Point  # the last fit that collapsed
    before: Array
    after: Array
    has_collapsed: Callback  # of the step from `before` to `after`

    @compiled
    def offer(self, best: Point, w: Array, value: float) -> None:
        """Keep the point if it is strictly the best so far. A NaN is not."""
        if value < best.value and not self.applies:
            best.move_to(w, value)
        elif value < min(best.value, self.pending.value):
            self.pending.move_to(w, value)

    @compiled
    def review(self, best: Point, point: Point, w: Array, value: float, is_due: bool) -> bool:
        """Hear of an em step from the point to w. Returns whether it collapsed.

        A best point that creeps on is looked at again only when that `is_due`.
        """
        fall, is_leading = point.value - value, point.value == best.value
        if self.settling < fall < math.inf:
            if is_leading:  # it was only on a plateau
                best.move_to(self.earlier.w, self.earlier.value)
            return False
        lowest = value if fall >= 0 else point.value
        is_known = fall >= 0 and (lowest > best.value or (is_leading and not is_due))
        if not is_known and self.sets_aside(best, point, w, value):
            return True
        if lowest < best.value:
            self.admit(best, w if fall >= 0 else point.w, lowest, is_leading)
        return False

    @compiled
    def admit(self, best: Point, w: Array, value: float, is_same_descent: bool) -> None:
        if not is_same_descent:
            self.earlier.move_to(best.w, best.value)
        best.move_to(w, value)
        self.pending.value = math.inf

    @compiled
    def collapses(self, before: Array, after: Array) -> bool:
        self.before[:] = before
        self.after[:] = after
        return self.applies and self.has_collapsed.call() > 0

    @compiled
    def sets_aside(self, best: Point, point: Point, w: Array, value: float) -> bool:
        """Whether the step from the point to w collapsed. If so, the point returns to the best."""
        if not self.collapses(point.w, w):
            return False
        if -math.inf < value < point.value:
            self.collapsed.move_to(w, value)
        else:
            self.collapsed.move_to(point.w, point.value)
        if point.value == best.value:
            best.move_to(self.earlier.w, self.earlier.value)
        self.pending.value = math.inf
        point.move_to(best.w, best.value)
        return True

    def follow_up(self, model: PackedModel, best: Point, steps: int) -> None:
        """Count the pending point, unless so many unpaid em steps take it to a collapse."""
        w, first = self.pending.w.copy(), self.pending.value
        point, after, value = Point(w.copy(), first), w.copy(), first
        for _ in range(steps):
            model.kernels.step_into(point.w, after)
            value = model.kernels.objective(after)
            if not self.settling < point.value - value < math.inf:
                break
            point.move_to(after, value)
        if not self.sets_aside(best, point, after, value):
            self.admit(best, w, first, False)


def begin_probation(model: PackedModel, w0: Array, settling: float) -> Probation:
    before, after = w0.copy(), w0.copy()
    pending, earlier, collapsed = (Point(w0.copy(), math.inf) for _ in range(3))
    ask = Callback(lambda: float(model.has_collapsed(before, after)))
    applies = bool(model.collapse_rule)
    return Probation(applies, settling, pending, earlier, collapsed, before, after, ask)

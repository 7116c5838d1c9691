"""Examining where a descent ended: finish it, and tell what kind of point it is."""

import math
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.chart import Chart, varied
from hrem_core.model.descent import settle
from hrem_core.model.faults import Collapsed, Excused
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import MOST_TOGETHER, Look
from hrem_core.model.packed import PackedModel
from hrem_core.model.redundancy import is_redundant

Kind: TypeAlias = Literal["optimum", "saddle", "redundant", "degenerate", "unfinished"]

ROUNDS, STEPS = 12, 120  # of accelerated steps, each round followed by one of Newton's
NEGATIVE = 1e-3  # of a coordinate's curvature: less is what is left of a slope in a bent valley


class Ending(NamedTuple):
    point: Iterate
    kind: Kind


class Examiner:
    """Ends that finish within the tolerance of each other are one, and are looked at once."""

    def __init__(self, model: PackedModel, tolerance: float, calls: float) -> None:
        """Once it has made so many `calls`, it does without Newton's steps, and gives up sooner."""
        self.model, self.tolerance, self._calls = model, tolerance, calls
        self.start = model.draw(np.random.default_rng(0))
        self._known: list[Ending] = []

    def resolution(self, value: float) -> float:
        """The tolerance, unless the model's arithmetic is too coarse for it."""
        return max(self.tolerance, 100 * self.model.precision * self.model.magnitude(value))

    def examine(self, w: Array) -> Ending:
        point = Iterate(w, self.model.kernels.objective(w))
        ending = self._seen_before(point, True) or self._stuck(point) or self._finish(point, True)
        if ending.kind != "unfinished" and all(ending is not known for known in self._known):
            self._known.append(ending)
        return ending

    def finished_value(self, w: Array) -> float:
        """Where a descent from here ends, even if it has to leave a saddle for that."""
        return self._finish(Iterate(w, self.model.kernels.objective(w)), False).point.value

    def _stuck(self, point: Iterate) -> Ending | None:
        """em all but rests where two components are alike. An accelerator would hide that."""
        resolution = self.resolution(point.value)
        with suppress(Collapsed):
            if point.value - self._advance(point).value < 1e-3 * resolution:
                look = None if "m_step" in self.model.functions else self._look(point)
                if is_redundant(self.model, point, resolution, look) and self._is_saddle(
                    point, look
                ):
                    return Ending(point, "saddle")
        return None

    def _finish(self, point: Iterate, may_be_saddle: bool) -> Ending:
        for _ in range(ROUNDS if self._calls > 0 else 1):
            if known := self._seen_before(point, may_be_saddle):
                return known
            before, resolution = point.value, self.resolution(point.value)
            try:
                point, has_settled = self._settle(point)
            except Collapsed:
                return Ending(point, "degenerate")
            if known := self._seen_before(point, may_be_saddle):
                return known
            look = self._look(point)
            is_resting = has_settled or before - point.value < resolution
            if may_be_saddle and is_resting and self._is_saddle(point, look):
                return Ending(point, "saddle")
            low = look.lowest_along(look.newton()) if look else point
            left = point.value - low.value if look else (not has_settled) * (before - point.value)
            if left < max(1e-4 * self.tolerance, resolution - self.tolerance):
                is_spare = is_redundant(self.model, low, resolution, look)
                return Ending(low, "redundant" if is_spare else "optimum")
            point = low
        return Ending(point, "unfinished")

    def _seen_before(self, point: Iterate, may_be_saddle: bool) -> Ending | None:
        for known in self._known:
            is_near = abs(point.value - known.point.value) <= self.resolution(point.value) / 2
            if is_near and (may_be_saddle or known.kind != "saddle"):
                return known
        return None

    def _settle(self, point: Iterate) -> tuple[Iterate, bool]:
        model = self.model
        end, has_settled = settle(model, self._advance, point, max(1e-14, model.precision), STEPS)
        if model.collapse_rule and model.has_collapsed(end.w, end.w):
            raise Collapsed
        return end, has_settled

    def _advance(self, before: Iterate) -> Iterate:
        """A step that breaks down, or goes uphill, is not taken."""
        model, after = self.model, np.empty_like(before.w)
        self._calls -= 2
        model.kernels.step_into(before.w, after)
        value = model.kernels.objective(after)
        if (
            not math.isfinite(value)
            and model.collapse_rule
            and model.has_collapsed(before.w, after)
        ):
            raise Collapsed
        return Iterate(after, value, before.steps + 1) if value <= before.value else before

    def _look(self, point: Iterate) -> Look | None:
        chart = Chart(self.model, point.w, self.start)
        size = int((~chart.is_spare).sum())
        if not 0 < size <= MOST_TOGETHER or self._calls < 0:
            return None
        self._calls -= size * (size + 4)
        return Look(chart, point.value)

    def _is_saddle(self, point: Iterate, look: Look | None) -> bool:
        """Whether a descent from right beside the point ends clearly lower."""
        model, resolution = self.model, self.resolution(point.value)
        # Two components that are alike may part only at the fourth order, which takes a wide nudge.
        is_flat = is_redundant(model, point, resolution, look)
        if is_flat or look is None:
            spread, rng = 0.3 if is_flat else 0.01, np.random.default_rng(0)
            beside = varied(model, point.w, self.start, rng, spread)
            try:
                return self._settle(Iterate(beside, np.inf))[0].value < point.value - resolution
            except Excused:
                return False
        if not np.linalg.eigvalsh(look.hessian).min(initial=0.0) < -NEGATIVE * look.aim:
            return False
        return self.finished_value(look.way_down().w) < point.value - resolution

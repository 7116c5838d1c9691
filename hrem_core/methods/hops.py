"""Where hrem-plus's next descent begins, on any model but the perceptron."""

import math
from contextlib import suppress
from itertools import cycle

import numpy as np
from numpy.random import Generator

from hrem_core.contract import Array
from hrem_core.methods.moves import moved
from hrem_core.methods.regroup import regrouped, reweighted
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.packed import PackedModel

MANY = 6  # components, from which on a plain start seldom succeeds and regrouping pays
CANDIDATES = 5  # fresh starts, of which the best is regrouped


class Hops:
    """Each public method puts a start into `w`, and returns the passes that it spent."""

    def __init__(self, model: PackedModel, w: Array, home: Array, rng: Generator) -> None:
        self.model, self.w, self.home, self.rng = model, w, home, rng
        self.k = self.count = self.passes = 0  # k stays 0 on a model that allows no moves
        self._known = b"", np.zeros(0)  # the last point whose posterior was paid for, and that
        if {"posterior", "m_step"} <= model.functions.keys():
            with suppress(Excused):  # only its shape is used, so it costs no pass
                shares = model.call("posterior", model.named(w))
                self.k = shares.shape[1] if getattr(shares, "ndim", 0) == 2 else 0
        self.is_many = self.k >= MANY
        self._turns = cycle([reweighted, regrouped, None] if self.is_many else [None])

    def draw(self) -> float:
        """The model's own. In a bare box, every other one is in its middle fifth."""
        model, self.count = self.model, self.count + 1
        if self.is_many and self.count <= 2:  # no more, since on few rows they all collapse
            return self._regroup_afresh()
        self.w[:] = model.draw(self.rng, "kmeans" if self.count == 1 else None)
        if "box" in model.starts and self.count % 2:
            self.w += 0.8 * ((model.space.lower + model.space.upper) / 2 - self.w)
        return 0.0

    def move(self) -> float:
        """From home. With many components, hops 1, 2, 4, 8 and so on begin afresh instead."""
        self.count += 1
        if self.is_many and self.count.bit_count() == 1:
            return self._regroup_afresh()
        if move := next(self._turns):
            with suppress(Fault, Excused):  # a model's functions may be written for its own k only
                return self._fit(move(self._posterior(self.home), self._refit_any, self.rng))
        return self._fit(moved(self._posterior(self.home), self._refit, self.rng))

    def _regroup_afresh(self) -> float:
        """The run's own start is among the first candidates."""
        starts = [self.w.copy()] if self.count == 1 else []
        starts += [self.model.draw(self.rng, "kmeans") for _ in range(CANDIDATES - len(starts))]
        values = np.array([self.model.kernels.objective(start) for start in starts])
        self.w[:] = starts[np.argsort(values)[0]]  # NaN sorts last
        self.passes += CANDIDATES
        with suppress(Fault, Excused):
            return self._fit(regrouped(self._posterior(self.w), self._refit_any, self.rng))
        return self._spent()

    def _fit(self, shares: Array) -> float:
        self.model.space.pack(self.model.call("m_step", shares), self.w)
        return self._spent()

    def _spent(self) -> float:
        passes, self.passes = self.passes, 0
        return float(passes)

    def _posterior(self, w: Array) -> Array:
        if self._known[0] != w.tobytes():
            self.passes += 1
            shares = self.model.call("posterior", self.model.named(w))
            self._known = w.tobytes(), np.asarray(shares, float) + 1e-300
        return self._known[1]

    def _refit(self, shares: Array) -> Array:
        """An em step, at a pass for every k components or part of them."""
        self.passes += math.ceil(shares.shape[1] / self.k)
        fitted = self.model.call("posterior", self.model.call("m_step", shares))
        return np.asarray(fitted, float) + 1e-300

    def _refit_any(self, shares: Array) -> Array:
        if (fitted := self._refit(shares)).shape != shares.shape or not np.isfinite(fitted).all():
            raise Excused
        return fitted

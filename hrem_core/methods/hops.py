"""Where hrem-plus's next descent begins, on any model but the perceptron."""

import math
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from hrem_core.contract import Array
from hrem_core.methods.moves import moved
from hrem_core.methods.regroup import regrouped
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.packed import PackedModel


class Hops:
    """Each public method puts a start into `w`, and returns the passes that it spent."""

    def __init__(self, model: PackedModel, w: Array, home: Array, rng: Generator) -> None:
        self.model, self.w, self.home, self.rng = model, w, home, rng
        self.k = self.draws = self.passes = 0  # k stays 0 on a model that allows no moves
        self._known = b"", np.zeros(0)  # the last home whose posterior was paid for, and that
        if {"posterior", "m_step"} <= model.functions.keys():
            with suppress(Excused):  # only its shape is used, so it costs no pass
                shares = model.call("posterior", model.named(w))
                self.k = shares.shape[1] if getattr(shares, "ndim", 0) == 2 else 0

    def draw(self) -> float:
        """The model's own. In a bare box, every other one is in its middle fifth."""
        model, self.draws = self.model, self.draws + 1
        self.w[:] = model.draw(self.rng, "kmeans" if self.draws == 1 else None)
        if "box" in model.starts and self.draws % 2:
            self.w += 0.8 * ((model.space.lower + model.space.upper) / 2 - self.w)
        return 0.0

    def move(self) -> float:
        return self._fit(moved(self._posterior(), self._refit, self.rng))

    def regroup(self) -> float:
        with suppress(Fault, Excused):  # a model's functions may be written for its own k only
            return self._fit(regrouped(self._posterior(), self._refit_any, self.rng))
        return self.move()

    def _fit(self, shares: Array) -> float:
        self.model.space.pack(self.model.call("m_step", shares), self.w)
        passes, self.passes = self.passes, 0
        return float(passes)

    def _posterior(self) -> Array:
        if self._known[0] != self.home.tobytes():
            self.passes += 1
            shares = self.model.call("posterior", self.model.named(self.home))
            self._known = self.home.tobytes(), np.asarray(shares, float) + 1e-300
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

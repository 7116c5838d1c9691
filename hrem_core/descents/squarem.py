"""em with squared extrapolation (SQUAREM; Varadhan and Roland, 2008), on any model."""

import math

import numpy as np

from hrem_core.algorithms.em import em_iteration
from hrem_core.contract import Array
from hrem_core.models import PlainModel
from hrem_core.result import Phase
from hrem_core.run import Run, evaluate


class Squarem:
    """A descent under way: an em step, then a leap along the curve of two steps, in turn."""

    def __init__(self, run: Run, least_fall: float) -> None:
        self.w, self.least_fall = run.w.copy(), least_fall
        self.begin_at(run.value)

    def begin_at(self, value: float) -> None:
        self.value = self.before_leap = value
        self.previous: Array | None = None  # the point of which w is the em step
        self.longest = 4.0

    def step(self, model: PlainModel, run: Run) -> bool:
        """One step, at one pass. Returns whether the descent can go on."""
        if not math.isfinite(self.value):
            return False
        if self.previous is None:
            self.previous = self.w.copy()
            em_iteration(model, run, self)
            fall, self.before_leap = self.before_leap - self.value, self.value
            return fall >= self.least_fall
        run.phase = Phase.EM
        model.em_step(self.w, run.trial)
        first, bend = self.w - self.previous, run.trial - 2 * self.w + self.previous
        width = np.maximum(model.upper - model.lower, 1e-300)  # the coordinates' units may differ
        ratio = float(np.linalg.norm(first / width) / (np.linalg.norm(bend / width) + 1e-300))
        length = max(1.0, min(self.longest, ratio))
        leap = np.clip(
            self.previous + 2 * length * first + length**2 * bend, model.lower, model.upper
        )
        value, self.previous = evaluate(model, run, leap), None
        if value < self.value:
            self.w, self.value = leap, value
            self.longest *= 4 if length == self.longest else 1
        else:
            self.longest = max(1.0, length / 4)
        return True

    def restart(self, model: PlainModel, run: Run, rng: np.random.Generator, tries: int) -> None:
        """Move to a fresh start: the model's own, or else every other one near the middle."""
        model.draw(rng, False, self.w)
        if not hasattr(model.model, "start") and tries % 2 == 0:
            self.w += 0.8 * ((model.lower + model.upper) / 2 - self.w)
        self.begin_at(evaluate(model, run, self.w))

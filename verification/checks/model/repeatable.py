"""The same input gives the same output."""

import numpy as np

from hrem_core.model.collapse import has_collapsed, is_strained
from hrem_core.model.faults import Excused
from verification.checks.model.drawing import check
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Violation

# Threaded or vectorised sums may be taken in another order from one call to the next.
LAST_DIGITS = 1e-13
UNDECLARED = (
    "it keeps state between calls, or draws random numbers. If it is meant to, set "
    "`stochastic = True`, and draw them from the rng of step(params, data, rng)"
)
DECLARED = "it keeps state between calls, or draws random numbers that are not from its rng"


def judge(trajectory: Trajectory) -> None:
    """Take each step again after the later ones, so that state kept between calls shows."""
    model = trajectory.model
    digits = max(LAST_DIGITS, 16 * model.precision)
    model.seed(0)
    pairs = list(trajectory.steps(4))
    model.seed(0)
    for before, after in pairs:
        again = model.step(before.w)
        for part in trajectory.space.parts:
            first, second = part.of(after.w), part.of(again)
            if not np.allclose(second, first, 0, digits * np.abs(first).max(initial=0.0)):
                if has_collapsed(model, before.w, after.w) or is_strained(model, after.w):
                    raise Excused
                what = f"step {after.steps} gave another {part.name!r} when it was repeated"
                cause = DECLARED if model.model.stochastic else UNDECLARED
                raise Violation(f"{what}: {cause}", first, second)
        value = model.value(before.w)
        if not abs(value - before.value) <= digits * model.magnitude(before.value):
            cause = "it keeps state between calls, or draws random numbers"
            message = f"the objective gave another value on the same input: {cause}"
            raise Violation(message, before.value, value)


CHECK = check(judge, examples=40, share=0.03, enough=0.25)

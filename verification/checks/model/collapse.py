"""Telling a collapse from a fault, once a step has gone wrong.

A sound step can leave a healthy fit and land on a singular one, so the point that it left does
not decide the matter alone.
"""

from contextlib import suppress

import numpy as np

from hrem_core.model.collapse import CollapseGuess
from hrem_core.model.door import Data
from hrem_core.model.precision import SINGLE
from hrem_core.model.space import Params, simplex_axes
from verification.checks.model.subject import Subject
from verification.engine.check import NotJudged, Violation
from verification.strategies import rules


def explains(
    subject: Subject, start: Params, before: Params, after: Params, data: Data, broke: bool
) -> bool:
    """Whether a collapse explains a step that `broke` (gave nothing usable), or that rose."""
    # A NaN is no evidence of a collapse, whatever a comparison with it says.
    after = {key: np.where(np.isnan(after[key]), before[key], after[key]) for key in after}
    with suppress(Violation, NotJudged):
        if _drops_data(subject, before, after, data):
            return False
    with suppress(Violation):  # it need not cope with what a broken step returns
        if subject.calls_degenerate(after, data):
            return True
    if subject.is_ready:
        is_narrow = broke or subject.precision == SINGLE or rules.is_narrow(after, data)
        return is_narrow and rules.is_collapsing(before, data)
    guess = CollapseGuess(
        subject.constraints(start), start, data, lambda p: subject.value_or_nan(p, data)
    )
    return guess.explains_failure(after) if broke else guess.has_vanished(after)


def _drops_data(subject: Subject, before: Params, after: Params, data: Data) -> bool:
    """Whether the step zeroed a probability that the objective needed: rare, and not empty."""
    zeroed = {
        key: value * (after[key] != 0) for key, value in before.items() if simplex_axes(value)
    }
    value = subject.value(before, data)
    least = max(1e-8, 100 * subject.precision) * (1 + abs(value))
    return least < subject.value(before | zeroed, data) - value < np.inf

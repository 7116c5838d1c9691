"""The one rule for a user's model: it has collapsed if its `degenerate` says so, or if the
objective falls without bound. The rule reads no names, and a bounded optimum never meets it.

In floating point, a fall without bound ends in one of two ways. The step lands on a singular
point, and the objective falls steadily all the way there. Or it comes to rest on rounding errors,
where the objective does not survive a change in the parameters' last digits.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.caller import Caller
from hrem_core.model.faults import Collapsed, Fault
from hrem_core.model.space import Space

LAST_DIGITS = 8  # machine epsilons
STRAINED = 1e4  # times as sensitive as the start: about what a variance has then shrunk by


def rule_of(model: Caller) -> str:
    """The rule in words; or "" if the objective is bounded, and so the model cannot collapse."""
    if "degenerate" in model.functions:
        return "the model's `degenerate` says so, or the objective falls without bound"
    # A box is taken to be one on which the objective is finite, unless it lets a variance be 0.
    is_bounded = model.nonnegative or (model.space.is_box and model.space.lower.all())
    can_collapse = model.model.collapse_errors or not is_bounded
    return "the objective falls without bound" if can_collapse else ""


def has_collapsed(model: Caller, before: Array, after: Array) -> bool:
    """Whether the step from `before` to `after`, which may hold NaN, ended in a collapse."""
    if math.isfinite(value := value_or_nan(model, after)):
        if is_degenerate(model, after) or rests_on_rounding(model, after, value):
            return True
        # From a singular point, a step may jump anywhere.
        has_jumped = before is not after and value > value_or_nan(model, before)
        return has_jumped and has_collapsed(model, before, before)
    if value == -math.inf or is_degenerate(model, before):
        return True
    for goal in _goals(model.space, before, after):
        values = values_towards(model, before, goal)
        # A step that zeroes a healthy variance also looks degenerate, but the way there is uphill.
        is_downhill = len(values) > 1 and values[-1] < values[0]
        if is_downhill and (_never_levels_off(model, values) or _is_declared(model, goal, after)):
            return True
    return rests_on_rounding(model, before, value_or_nan(model, before))


def is_degenerate(model: Caller, w: Array) -> bool:
    """What the model's own `degenerate` says. It need not cope with a broken point."""
    try:
        return "degenerate" in model.functions and model.says("degenerate", w)
    except (Fault, Collapsed) as error:
        return isinstance(error, Collapsed)


def is_strained(model: Caller, w: Array) -> bool:
    """Whether the objective is far more sensitive here than at the start, as near a collapse."""
    share = 64 * math.sqrt(model.precision)
    here, first = (_bend(model, at, value_or_nan(model, at), share) for at in (w, model.example))
    return math.isnan(here) or here > STRAINED * first


def values_towards(model: Caller, before: Array, goal: Array) -> Array:
    """The objective as the way that is left shrinks fourfold, again and again, while finite."""
    values: list[float] = []
    is_infinite, is_signed = np.isinf(goal), np.isinf([model.space.lower, model.space.upper]).all(0)
    for left in 4.0 ** -np.arange(-math.log(model.precision, 4) - 2):
        # An entry that is bound for infinity multiplies, or adds if it may be a logarithm.
        away = np.where(is_signed, before - np.sign(goal) * math.log(left), before / left)
        w = np.where(is_infinite, away, goal + left * (before - goal))
        if not math.isfinite(value := value_or_nan(model, w)):
            break
        values.append(value)
    return np.array(values)


def value_or_nan(model: Caller, w: Array) -> float:
    if np.isfinite(w).all():
        with suppress(Fault, Collapsed):
            return model.value(w)
    return math.nan


def _goals(space: Space, before: Array, after: Array) -> Iterator[Array]:
    """Where the step was heading. An entry that is NaN may have stayed, or run to either end."""
    is_lost = np.isnan(after)
    if not is_lost.all():
        yield np.where(is_lost, before, after)
        for end in (space.lower, space.upper) if is_lost.any() else ():
            yield np.where(is_lost, end, after)


def _is_declared(model: Caller, goal: Array, after: Array) -> bool:
    """A NaN is no evidence of a collapse, so `degenerate` is asked only about a real result."""
    return not np.isnan(after).any() and is_degenerate(model, goal)


def _never_levels_off(model: Caller, values: Array) -> bool:
    """A logarithm falls by equal amounts on that way. A bounded objective falls less and less."""
    falls = -np.diff(values)
    is_clear = falls[:-1] > 1e3 * model.precision * model.magnitude(values[0])
    steady = falls[:-1][is_clear & np.isclose(falls[1:], falls[:-1], 0.2, 0)]
    return bool(steady.size and np.abs(falls[-3:]).max() > steady[-1] / 4)


def rests_on_rounding(model: Caller, w: Array, value: float) -> bool:
    """Whether the objective has lost half its digits here, which it had not at the start."""
    noise = _bend(model, w, value, LAST_DIGITS * model.precision)
    half = math.sqrt(model.precision) * model.magnitude(value)
    return math.isfinite(value) and not noise <= half and is_strained(model, w)


def _bend(model: Caller, w: Array, value: float, share: float) -> float:
    """The second difference under a shake. It leaves out the slope, which rounding is not."""
    sides = (value_or_nan(model, model.space.shaken(w, sign * share, 0)) for sign in (1, -1))
    return abs(sum(sides) - 2 * value) + model.precision * model.magnitude(value)

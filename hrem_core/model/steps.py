"""One step of a user's model, judged. Checks and studies both judge it here, and so agree."""

import math

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model import collapse
from hrem_core.model.caller import Caller
from hrem_core.model.data import with_floats
from hrem_core.model.faults import Collapsed, Excused, Fault, Raised, Unusable
from hrem_core.model.iterate import Iterate


def checked_step(model: Caller, before: Iterate) -> Iterate:
    """The next iterate. Raises `Fault` if it is not valid, or `Excused` if that is no fault."""
    after, step = np.full_like(before.w, math.nan), f"step {before.steps + 1}"
    try:
        after = model.step(before.w)
        if not (is_finite := np.isfinite(after)).all():
            part = model.space.part_at(int(is_finite.argmin()))
            message = f"{step} gave NaN or infinity in {part.name!r}"
            raise Fault(message, "", part.of(after))
        if cause := model.why_infeasible(after):
            raise Fault(
                f"{step} left the feasible set: {cause}", "feasible ones", model.named(after)
            )
        if not math.isfinite(value := model.value(after)):
            raise Fault(f"the objective is {value} after {step}", "", value)
    except Unusable:
        raise
    except Fault:
        if far_across(model, before.w, after).any() and not collapse.is_strained(model, before.w):
            raise
        if collapse.has_collapsed(model, before.w, after):
            raise Collapsed from None
        if _is_at_edge(model, before, after):
            raise Excused from None
        raise
    if model.model.fixed and (moved := model.space.fixed & differs(model, before.w, after)).any():
        name = model.space.entry_name(entry := int(moved.argmax()))
        raise Fault(f"{step} changes {name}, which is fixed", before.w[entry], after[entry])
    return Iterate(after, value, before.steps + 1)


def far_across(model: Caller, before: Array, after: Array) -> np.ndarray:
    """Which entries cross a declared bound. A collapse, or rounding, only carries them onto it."""
    space, short = model.space, after + 1e-3 * (before - after)
    beyond = np.maximum(space.lower - short, short - space.upper)
    for part in space.parts:
        beyond[part.where] *= not part.constraint.is_guess
    return beyond > 100 * model.precision * np.abs(short)


def differs(model: Caller, first: Array, second: Array) -> np.ndarray:
    """Which entries differ by more than a round trip, say through a logarithm, would explain."""
    return np.abs(second - first) > max(1e-12, 4 * model.precision) * np.abs(first)


def has_risen(model: Caller, before: Iterate, after: Iterate) -> bool:
    """Whether the objective rose by more than rounding. After a collapse, raises `Collapsed`."""
    excess = after.value - before.value - model.allowed_rise(before.value)
    if excess <= 0 or excess <= rounding_in_objective(model, before):
        return False
    if collapse.has_collapsed(model, before.w, after.w):
        raise Collapsed
    if collapse.is_strained(model, after.w) and not excess > 10 * _scatter(model, before, after):
        raise Excused
    return True


def rounding_in_objective(model: Caller, point: Iterate) -> float:
    """How far the objective moves when the data move by a few units in their last place.

    No code can be asked for more, and far from the origin that exceeds the threshold for a rise.
    It is scaled down from a larger move, so an objective that cancels gains nothing.
    """
    rng, last_places = np.random.default_rng(0), collapse.LAST_DIGITS * model.precision
    move, moved = max(1e-11, last_places), list[bool]()

    def shaken(array: Array) -> Array:
        spread = np.ptp(array, axis=0)
        is_far = (spread > 0) & ((10 * spread < np.abs(array).max(axis=0)) | (move > 1e-11))
        moved.append(is_far.any())
        return array * (1 + is_far * move * rng.standard_normal(array.shape))

    changes = [0.0]
    for _ in range(4):
        data = with_floats(model.data, shaken)
        if any(moved):
            changes.append(abs(collapse.value_or_nan(model.on(data), point.w) - point.value))
    return float(max(filter(math.isfinite, changes)) * last_places / move)


def _scatter(model: Caller, before: Iterate, after: Iterate) -> float:
    """How far the step's outcome moves when its input's last digits do. NaN if it breaks."""
    share, out, changes = collapse.LAST_DIGITS * model.precision, np.empty_like(before.w), []
    for pattern in range(4):
        model.step_into(w := model.space.shaken(before.w, share, pattern), out)
        rise = collapse.value_or_nan(model, out) - collapse.value_or_nan(model, w)
        changes.append(abs(rise - (after.value - before.value)))
    return float(np.max(changes))


def _is_at_edge(model: Caller, before: Iterate, after: Array) -> bool:
    """Whether a step broke down where the objective is bounded, and sound code gives 0 / 0."""
    space, is_lost = model.space, np.isnan(after)
    rounding = 100 * model.precision * model.magnitude(before.value)

    def is_on_bound(w: Array) -> np.ndarray:
        return (w == space.lower) | (w == space.upper)

    if not is_lost.any():  # it reached a bound, where the objective has only a limit
        values = collapse.values_towards(model, before.w, after)
        is_inside = not model.complaint(near := after + 1e-5 * (before.w - after))
        is_outside = is_on_bound(after).any() or bool(model.complaint(after))
        has_limit = len(values) > 8 and values[-1] <= before.value + rounding
        is_edge = is_outside and is_inside and has_limit and model.allows(near)
        return is_edge or collapse.is_strained(model, before.w)
    moved = np.where(is_lost, space.shaken(before.w, 0.1, 0), before.w)
    space.mend(moved, before.w)
    is_ignored = abs(collapse.value_or_nan(model, moved) - before.value) <= rounding
    return bool(
        (is_ignored and not is_lost.all())  # as the mean of an empty component is
        or (is_on_bound(before.w) & ~is_on_bound(model.example)).any()
        or collapse.is_strained(model, before.w)
    )


class StudiedModel(Caller):
    """A user's model as the algorithms take it."""

    @property
    def collapse_rule(self) -> str:  # type: ignore[override]
        return collapse.rule_of(self)

    def has_collapsed(self, before: Array, after: Array) -> bool:
        return isinstance(self.error, Collapsed) or collapse.has_collapsed(self, before, after)

    def is_bounded_at(self, w: Array) -> bool:
        point, after = Iterate(w, self.objective(w)), np.empty_like(w)
        self.step_into(w, after)
        is_at_rest = abs(point.value - self.objective(after)) < 1e-6 * self.magnitude(point.value)
        return is_at_rest and not collapse.rests_on_rounding(self, w, point.value)

    def confirm_failure(self, w: Array, rise: float) -> bool:
        """Take the step again. If it raises, so does this."""
        before = Iterate(w, self.objective(w))
        try:
            after = checked_step(self, before)
            return has_risen(self, before, after) or rise == math.inf
        except Excused:
            return False
        except Raised as fault:
            raise fault.__cause__ or fault from None
        except Unusable as fault:
            raise InputError(str(fault)) from None
        except Fault:
            return True

"""The step updates every entry that is not fixed, and the objective depends on the parameters.

An entry can rightly stay as it is: at an optimum, on a bound, or where the data say nothing about
it. So it is accused only if the objective has a slope in it.
"""

from contextlib import suppress

import numpy as np

from hrem_core.model.caller import Caller
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import Look
from hrem_core.model.space import Part
from hrem_core.model.steps import differs
from verification.checks.model.drawing import check
from verification.checks.model.entries import listed, sloping
from verification.checks.model.subject import Subject
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Violation


def judge(trajectory: Trajectory) -> None:
    model, space = trajectory.model, trajectory.space
    first, path = trajectory.first(), [after for _, after in trajectory.steps(3)]
    _require_dependence(trajectory, first, path[-1])
    is_kept = ~np.any([differs(model, first.w, point.w) for point in path], axis=0) & ~space.fixed
    look = trajectory.look(path[-1], only=is_kept)
    slopes = sloping(look, trajectory.least_gain(path[-1])) if look.unit.size else []
    frozen = [
        part
        for part in space.parts
        if any(space.part_at(entry) is part for entry in slopes)
        or (_cannot_be_moved(look, part, is_kept) and _is_always_kept(trajectory.subject, part))
    ]
    if not frozen:
        return
    if (is_kept | space.fixed).all():
        message = "the step does nothing: it returns the parameters as it got them"
    elif all(is_kept[part.where].all() for part in frozen):
        names = " and ".join(repr(part.name) for part in frozen)
        message = f"the step never changes {names}; if that is meant, list it in `fixed`"
    else:
        entries = [int(entry) for entry in look.chart.entries if space.part_at(entry) in frozen]
        message = (
            f"the step never changes {listed(space, entries)}, although the objective has a slope "
            f"there. If that is meant, mask just those entries: fixed = {{{frozen[0].key!r}: mask}}"
        )
    raise Violation(
        message, "new values", {part.name: part.of(first.w).tolist() for part in frozen}
    )


def _cannot_be_moved(look: Look, part: Part, is_kept: np.ndarray) -> bool:
    """Whether it is kept, and we may not try it for a slope: it is whole, or tied by `feasible`."""
    space, w = look.chart.model.space, look.point.w
    is_tied = (
        (space.lower < w) & (w < space.upper) & ~np.isin(np.arange(w.size), look.chart.entries)
    )
    return bool((is_kept & (space.held | is_tied))[part.where].all() and part.of(w).size)


def _is_always_kept(subject: Subject, part: Part) -> bool:
    """Such a parameter may rightly stay for a while, so it is accused only if it always does."""
    for pair in subject.samples:
        model = subject.caller(*pair)
        with suppress(Fault, Excused), np.errstate(all="ignore"):
            is_changed = differs(model, model.example, model.walk(model.example)[-1])
            if any(is_changed[p.where].any() for p in model.space.parts if p.key == part.key):
                return False
    return True


def _require_dependence(trajectory: Trajectory, first: Iterate, last: Iterate) -> None:
    model, chart = trajectory.model, trajectory.chart(first.w)
    moved = chart.at(0.1 * chart.reach * np.cos(np.arange(len(chart.reach))))
    values = [first.value, last.value, chart.value(moved)]
    if len(chart.entries) and _is_flat(model, values) and _is_always_flat(trajectory.subject):
        raise Violation(
            f"the objective ignores the parameters: it is {first.value:.6g} wherever they are. A "
            "common cause is taking the logarithm of posteriors, which already sum to 1",
            "another value at other parameters",
            first.value,
        )


def _is_always_flat(subject: Subject) -> bool:
    models = (subject.caller(*pair) for pair in subject.samples)
    return all(_is_flat(m, [m.objective(w) for w in m.walk(m.example)]) for m in models)


def _is_flat(model: Caller, values: list[float]) -> bool:
    """A constant 0 that is computed has the rounding of its terms, which are far larger than it."""
    return not np.ptp(values) > 1e4 * model.precision * abs(values[0]) + 1e-13


CHECK = check(judge, examples=80, share=0.04, enough=0.25)

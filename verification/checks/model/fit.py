"""The fitting loop reports the objective at its result, which is no worse than its start."""

import math

from hrem_core.model.collapse import has_collapsed
from hrem_core.model.faults import Collapsed, Fault, Unusable
from hrem_core.model.iterate import Iterate
from hrem_core.model.space import as_numbers
from hrem_core.model.steps import rounding_in_objective
from verification.checks.model.drawing import check
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Skipped, Violation

CALLS_A_FIT = 100  # what a whole loop is charged


def judge(trajectory: Trajectory) -> None:
    model = trajectory.model
    if "fit" not in model.functions:
        raise Skipped("define fit(params, data), to check the value that your loop reports")
    start = trajectory.first()
    model.model.calls["fit"] += CALLS_A_FIT
    try:
        end, reported = _result(trajectory, start)
    except Fault:
        point = start
        for _ in range(5):  # raises `Excused` if the loop was heading for a collapse
            point, _ = trajectory.settle(point)
        if has_collapsed(model, point.w, point.w):
            raise Collapsed from None
        raise
    value = end.value
    allowed = model.allowed_rise(value) + rounding_in_objective(model, end)
    is_right = any(abs(reported - v) <= allowed for v in (value, model.number("objective", end.w)))
    if is_right and (value <= start.value + allowed or model.model.stochastic):
        return
    if has_collapsed(model, start.w, end.w):
        raise Collapsed
    if is_right:
        what = f"fit ends {value - start.value:.3g} above its start"
        raise Violation(f"{what}: it may return the wrong iterate", f"at most {start.value}", value)
    if abs(reported + value) <= 1e-3 * abs(value):
        cause = "Its sign looks reversed"
    elif 0 < reported - value <= start.value - value + allowed:
        cause = "Likely it is the value from before the last update"
    else:
        cause = "Likely the loop computes it in another way, or keeps it from another iterate"
    what = f"fit reports a value that is off the objective at its result by {reported - value:.3g}"
    raise Violation(f"{what}. {cause}", value, reported)


def _result(trajectory: Trajectory, start: Iterate) -> tuple[Iterate, float]:
    model = trajectory.model
    returned = model.call("fit", model.named(start.w))
    is_pair = isinstance(returned, tuple | list) and len(returned) == 2
    if not is_pair or (reported := as_numbers(returned[1])) is None or reported.shape:
        raise Unusable(f"fit returned {returned!r:.60}, not a pair (params, value)")
    w = model.packed(returned[0], "fit")
    if (cause := model.why_infeasible(w)) or math.isnan(value := model.value(w)):
        cause = cause or "the objective is NaN"
        raise Fault(f"fit returned unusable parameters: {cause}", "feasible ones", model.named(w))
    trajectory.require_sound(w)
    return Iterate(w, value), float(reported)


CHECK = check(judge, examples=40, share=0.05, enough=0.25, fewest=5)

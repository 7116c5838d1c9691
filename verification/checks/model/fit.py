"""The fitting loop reports the objective at its result, which is no worse than its start."""

from hrem_core.model.precision import allowed_rise
from verification.checks.model.diagnosis import rounding_in_objective
from verification.checks.model.drawing import check
from verification.checks.model.trajectory import Iterate, Trajectory, shown
from verification.checks.perceptron.candidate import as_numbers
from verification.engine.check import Skipped, Violation

CALLS_A_FIT = 100  # what a whole loop is charged


def judge(trajectory: Trajectory) -> None:
    subject, data = trajectory.subject, trajectory.data
    if "fit" not in subject.functions:
        also = "" if subject.model.constraints else "`constraints` and "
        raise Skipped(f"define {also}fit(params, data), to check the value that your loop reports")
    start = trajectory.first()
    subject.calls += CALLS_A_FIT
    try:
        params, reported = _result(trajectory)
        value = subject.value(params, data)
        if complaint := subject.why_infeasible(params, data) or (
            value != value and "the objective is NaN"
        ):
            raise Violation(
                f"fit returned unusable parameters: {complaint}", "feasible ones", shown(params)
            )
    except Violation:
        point = start
        for _ in range(1000):  # raises `Collapsed` if that is where the loop was heading
            if trajectory.is_at_rest(point, point := trajectory.advance(point)):
                break
        raise
    trajectory.require_healthy(params)
    allowed = allowed_rise(value, subject.precision) + rounding_in_objective(
        trajectory, Iterate(params, value)
    )
    is_right = any(abs(reported - v) <= allowed for v in (value, subject.objective(params, data)))
    if is_right and value <= start.value + allowed:
        return
    trajectory.excuse_collapse(start.params, params)
    if is_right:
        message = (
            f"fit ends {value - start.value:.3g} above its start: it may return the wrong iterate"
        )
        raise Violation(message, f"at most {start.value}", value)
    if abs(reported + value) <= 1e-3 * abs(value):
        cause = "Its sign looks reversed"
    elif 0 < reported - value <= start.value - value + allowed:
        cause = "Likely it is the value from before the last update"
    else:
        cause = "Likely the loop computes it in another way, or keeps it from another iterate"
    message = (
        f"fit reports a value that is off the objective at its result by {reported - value:.3g}."
    )
    raise Violation(f"{message} {cause}", value, reported)


def _result(trajectory: Trajectory) -> tuple[dict[str, object], float]:
    returned = trajectory.subject.call("fit", trajectory.start, trajectory.data)
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise Violation(f"fit returned {returned!r:.60}, not a pair (params, value)")
    params = trajectory.subject.like(trajectory.start, returned[0], "fit")
    return params, float(as_numbers(returned[1], (), "as its value, fit returned"))


CHECK = check(judge, examples=40, share=0.05, enough=0.25, fewest=5)

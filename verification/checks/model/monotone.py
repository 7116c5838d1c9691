"""The objective, with the penalty if there is one, never rises."""

from hrem_core.model.precision import allowed_rise
from verification.checks.model.diagnosis import diagnose, rounding_in_objective
from verification.checks.model.drawing import check
from verification.checks.model.trajectory import Iterate, Trajectory
from verification.engine.check import Violation


def judge(trajectory: Trajectory) -> None:
    """Walk far enough to come near a fixed point, where a small error outweighs the progress."""
    for before, after in trajectory.steps(30):
        if not has_risen(trajectory, before, after):
            continue
        cause = diagnose(trajectory, before, after)
        message = f"step {after.steps} raised the objective by {after.value - before.value:.3g}."
        raise Violation(f"{message} {cause}", f"at most {before.value}", after.value)


def has_risen(trajectory: Trajectory, before: Iterate, after: Iterate) -> bool:
    """Whether the objective rose by more than rounding. After a collapse, raises `Collapsed`."""
    rise, allowed = (
        after.value - before.value,
        allowed_rise(before.value, trajectory.subject.precision),
    )
    if rise <= allowed or rise <= allowed + rounding_in_objective(trajectory, before):
        return False
    trajectory.excuse_collapse(before.params, after.params)
    return True


CHECK = check(judge, examples=400, share=0.35)

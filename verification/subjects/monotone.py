"""The objective, with the penalty if there is one, never rises."""

from verification.check import Violation
from verification.subjects.diagnosis import diagnose, rounding_in_objective
from verification.subjects.trajectory import Trajectory, check

RISE = 1e-9  # of 1 + |objective|


def judge(trajectory: Trajectory) -> None:
    """Walk far enough to come near a fixed point, where a small error outweighs the progress."""
    for before, after in trajectory.steps(30):
        rise, allowed = after.value - before.value, RISE * (1 + abs(before.value))
        if rise <= allowed or rise <= allowed + rounding_in_objective(trajectory, before):
            continue
        trajectory.excuse_collapse(before.params, after.params)
        message = f"step {after.steps} raised the objective by {rise:.3g}. "
        raise Violation(
            message + diagnose(trajectory, before), f"at most {before.value}", after.value
        )


CHECK = check(judge, examples=400)

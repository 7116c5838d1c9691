"""The objective, with the penalty if there is one, never rises."""

from functools import partial

from hrem_core.model.iterate import Iterate
from hrem_core.model.steps import has_risen
from verification.checks.model.diagnosis import diagnose
from verification.checks.model.drawing import check
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Skipped, Violation


def judge(trajectory: Trajectory) -> None:
    """Walk far enough to come near a fixed point, where a small error outweighs the progress."""
    if trajectory.model.model.stochastic:
        raise Skipped("a stochastic step may go uphill; subject.settled judges where it wanders")
    for before, after in trajectory.steps(30):
        require_no_rise(trajectory, before, after, f"step {after.steps}")


def require_no_rise(trajectory: Trajectory, before: Iterate, after: Iterate, step: str) -> None:
    if has_risen(trajectory.model, before, after):
        rise = after.value - before.value
        raise Violation(
            f"{step} raised the objective by {rise:.3g}.",
            f"at most {before.value}",
            after.value,
            partial(diagnose, trajectory, before, rise),
        )


CHECK = check(judge, examples=400, share=0.3)

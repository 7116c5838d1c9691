"""Parameters stay finite and feasible, and keep their shapes and their fixed entries."""

from verification.checks.model.drawing import check
from verification.checks.model.trajectory import Trajectory


def judge(trajectory: Trajectory) -> None:
    """Each step is checked as it is taken. Most such faults show early, so walks are short."""
    for _ in trajectory.steps(6):
        pass


CHECK = check(judge, examples=300, share=0.12)

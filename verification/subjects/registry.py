"""The checks of subjects. To add one, write its `Check` and add a line to the list."""

from verification.results import CheckInfo

_STATEMENTS = {
    "monotone": "The objective, with the penalty if there is one, never rises.",
    "valid": "Parameters stay finite and feasible, and keep their shapes.",
    "repeatable": "The same input gives the same output.",
    "settled": "Where the iteration has settled, no small feasible move lowers the objective.",
}

SUBJECT_CHECKS = [
    CheckInfo(f"subject.{name}", "premise", "step", f"verification.subjects.{name}:CHECK", text)
    for name, text in _STATEMENTS.items()
]

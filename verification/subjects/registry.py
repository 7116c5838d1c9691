"""The checks of subjects."""

from verification.results import CheckInfo

SUBJECT_CHECKS: list[CheckInfo] = []

"""The checks of candidates. To add one, write its `Check` and add a line to the list."""

from verification.results import CheckInfo

CANDIDATE_CHECKS: list[CheckInfo] = []

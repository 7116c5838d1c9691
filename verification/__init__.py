"""Checks of any EM, and of any implementation of the paper's algorithms."""

from typing import TYPE_CHECKING

from hrem_core.support.lazy import lazy_names

if TYPE_CHECKING:
    from verification.pytest_helper import parametrize_with_checks
    from verification.registry import CHECKS
    from verification.runner import replay, verify
    from verification.verdict import Verdict, exit_status

__all__ = ["CHECKS", "Verdict", "exit_status", "parametrize_with_checks", "replay", "verify"]

_HOMES = {
    "CHECKS": "registry",
    "Verdict": "verdict",
    "exit_status": "verdict",
    "parametrize_with_checks": "pytest_helper",
    "replay": "runner",
    "verify": "runner",
}
__getattr__ = lazy_names(__name__, _HOMES)

"""Checks of the convergence theorem's premises, for any implementation."""

from typing import TYPE_CHECKING

from hrem_core.lazy import lazy_names

if TYPE_CHECKING:
    from verification.pytest_helper import parametrize_with_checks
    from verification.registry import CHECKS
    from verification.results import Result, exit_status
    from verification.runner import replay, verify

__all__ = ["CHECKS", "Result", "exit_status", "parametrize_with_checks", "replay", "verify"]

_HOMES = {
    "CHECKS": "registry",
    "Result": "results",
    "exit_status": "results",
    "parametrize_with_checks": "pytest_helper",
    "replay": "runner",
    "verify": "runner",
}
__getattr__ = lazy_names(__name__, _HOMES)

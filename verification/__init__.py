"""Checks of the convergence theorem's premises, for any implementation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""What is known of a check before it runs, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Level = Literal["premise", "paper"]
Status = Literal["passed", "failed", "skipped", "inconclusive"]


@dataclass(frozen=True)
class CheckInfo:
    """A line of the registry."""

    id: str
    level: Level
    needs: str  # the function that it judges; "step" for a subject
    home: str  # "module:attribute" of its Check, imported only in the child process
    statement: str


@dataclass(frozen=True)
class Result:
    """The verdict of one check. `dataclasses.asdict` of it is plain JSON."""

    id: str
    level: Level
    statement: str
    status: Status
    examples: int = 0  # the cases really judged, without those tried while shrinking
    message: str = ""
    counterexample: str | None = None  # the path of a file for `hrem replay`
    expected: str = ""
    actual: str = ""
    case: Any = None  # the smallest failing input, as `exact_json` writes it
    not_judged: dict[str, int] = field(default_factory=dict)  # reason -> cases
    seconds: float = 0.0


def exit_status(results: Sequence[Result]) -> int:
    """0 if all held, 1 if a check was violated, 2 if there is no verdict."""
    statuses = {result.status for result in results}
    if "failed" in statuses:
        return 1
    return 0 if "passed" in statuses and "inconclusive" not in statuses else 2

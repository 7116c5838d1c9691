"""What is known of a check before it runs, and what came of it."""

import html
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
    needs: str  # the function that it judges; "step" for a model
    home: str  # "module:attribute" of its Check, imported only in the child process
    statement: str


@dataclass(frozen=True)
class Inventory:
    """What was checked, which of the names that we look for it defines, and which it does not."""

    source: str
    found: list[str]
    absent: list[str]
    needs: list[str]  # the values of `CheckInfo.needs` that it meets
    guesses: tuple[str, ...] = ()  # what had to be guessed about its model


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check. `dataclasses.asdict` of it is plain JSON."""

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

    def _repr_html_(self) -> str:
        return Verdicts([self])._repr_html_()


class Verdicts(list[Verdict]):
    """A list of verdicts, which a notebook shows as a table."""

    inventory: Inventory | None = None

    def _repr_html_(self) -> str:
        import pandas as pd

        columns = ["id", "level", "status", "examples", "message"]
        guesses = self.inventory.guesses if self.inventory else ()
        told = "".join(f"<p>{html.escape(guess)}</p>" for guess in guesses)
        return told + pd.DataFrame(map(vars, self), columns=columns).to_html(index=False)


def exit_status(results: Sequence[Verdict]) -> int:
    """Return 0 if all checks held, 1 if one was violated, and 2 if there is no verdict."""
    statuses = {result.status for result in results}
    if "failed" in statuses:
        return 1
    return 0 if "passed" in statuses and "inconclusive" not in statuses else 2

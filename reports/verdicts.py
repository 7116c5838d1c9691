"""Verdicts in the terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from reports.text import printable
from verification.explanation import explain
from verification.results import Result

_COLOURS = {"passed": "green", "failed": "bold red", "skipped": "dim", "inconclusive": "yellow"}


def print_verdict(result: Result, console: Console | None = None) -> None:
    """One line for a check, and a second for a remark on one that did not fail."""
    status = (f"{result.status:<13}", _COLOURS[result.status])
    _print(console, status, f"{result.id:<26}{result.level:<8}{result.examples:>5} judged")
    if result.message and result.status != "failed":
        _print(console, (f"{'':13}{printable(result.message)}", "dim"))


def print_findings(
    results: Sequence[Result], console: Console | None = None, command: str | None = None
) -> None:
    """Each failure in full, then the conclusion. `command` is that of `--exec`."""
    for result in results:
        if result.status == "failed":
            _print(console, "\n", (f"{result.id} failed", _COLOURS["failed"]))
            _print(console, printable(explain(result, command)))
    _print(console, "\n", (conclusion(results), "bold"))


def conclusion(results: Sequence[Result]) -> str:
    """The counts, and what they mean."""
    counts = Counter[str](result.status for result in results)
    tally = ", ".join(f"{counts[status]} {status}" for status in _COLOURS if counts[status])
    failed = {result.level for result in results if result.status == "failed"}
    if "premise" in failed:
        return f"{tally}. A premise is violated: the convergence theorem does not cover this."
    if failed:
        return f"{tally}. No premise was found violated, but this is not the paper's algorithm."
    if counts["inconclusive"] or not counts["passed"]:
        return f"{tally}. No verdict: too little could be judged."
    return f"{tally}. No violation was found."


def _print(console: Console | None, *parts: str | tuple[str, str]) -> None:
    (console or Console()).print(Text.assemble(*parts), soft_wrap=True)

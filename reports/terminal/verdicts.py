"""Verdicts in the terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from reports.text import printable
from verification.engine.explanation import explain
from verification.isolation.source import Source
from verification.verdict import Inventory, Verdict

_COLOURS = {"passed": "green", "failed": "bold red", "skipped": "dim", "inconclusive": "yellow"}


def print_inventory(inventory: Inventory) -> None:
    """Its names, and what had to be guessed."""
    print_names(inventory)
    for guess in inventory.guesses:
        _print(None, printable(f"  {guess}"))


def print_names(inventory: Inventory) -> None:
    """What is checked, and which of the names that we look for it has."""
    _print(None, (printable(f"Checking {inventory.source}"), "bold"))
    _print(None, f"  found: {', '.join(inventory.found)}")
    if inventory.absent:
        _print(None, f"  not found: {', '.join(inventory.absent)}")


def print_verdict(result: Verdict, console: Console | None = None) -> None:
    """One line for a check, and a second for a remark on one that did not fail."""
    status = (f"{result.status:<13}", _COLOURS[result.status])
    _print(console, status, f"{result.id:<26}{result.level:<8}{result.examples:>5} judged")
    if result.message and result.status != "failed":
        _print(console, (f"{'':13}{printable(result.message)}", "dim"))


def print_findings(
    results: Sequence[Verdict], console: Console | None = None, source: Source | None = None
) -> None:
    """Each failure in full, with the line that replays it on `source`; then the conclusion."""
    for result in results:
        if result.status == "failed":
            _print(console, "\n", (f"{result.id} failed", _COLOURS["failed"]))
            _print(console, printable(explain(result, source)))
    _print(console, "\n", (conclusion(results), "bold"))


def print_alarm(text: str) -> None:
    _print(None, (printable(text), _COLOURS["failed"]))


def conclusion(results: Sequence[Verdict]) -> str:
    """The counts, and what they mean."""
    counts = Counter[str](result.status for result in results)
    tally = ", ".join(f"{counts[status]} {status}" for status in _COLOURS if counts[status])
    failed = {(r.level, r.id.startswith("subject.")) for r in results if r.status == "failed"}
    meanings = {
        ("premise", True): "This EM has a fault.",
        ("premise", False): "A premise is violated: the convergence theorem does not cover this.",
        ("paper", True): "No other fault was found, but this is not textbook EM.",
        ("paper", False): "No premise was found violated, but this is not the paper's algorithm.",
    }
    if meaning := next((text for kind, text in meanings.items() if kind in failed), ""):
        return f"{tally}. {meaning}"
    if counts["inconclusive"] or not counts["passed"]:
        return f"{tally}. No verdict: too little could be judged."
    return f"{tally}. No violation was found."


def _print(console: Console | None, *parts: str | tuple[str, str]) -> None:
    (console or Console()).print(Text.assemble(*parts), soft_wrap=True)

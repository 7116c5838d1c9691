"""Verdicts in the terminal."""

import os
import shlex
import subprocess
from collections import Counter
from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from reports.text import printable
from verification.results import Result

_COLOURS = {"passed": "green", "failed": "bold red", "skipped": "dim", "inconclusive": "yellow"}
_MAX_LINE = 600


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
            _print(console, explain(result, command))
    _print(console, "\n", (conclusion(results), "bold"))


def explain(result: Result, command: str | None = None) -> str:
    """A failure in words, with the line that replays it."""
    rows = [("property", result.statement), ("found", result.message)]
    rows += [("expected", result.expected), ("actual", result.actual)]
    rows += [("" if n else "input", line) for n, line in enumerate(_lines(result.case))]
    if result.counterexample:
        words = ["hrem", "replay", result.counterexample, *(["--exec", command] if command else [])]
        quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
        rows.append(("replay", quote(words)))
    text = "\n".join(f"  {label:<10}{' '.join(row.splitlines())}" for label, row in rows if row)
    return printable(text)


def conclusion(results: Sequence[Result]) -> str:
    """The counts, and what they mean."""
    counts = Counter(result.status for result in results)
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


def _lines(case: Any, name: str = "") -> list[str]:
    """A stored case as `name = value` lines, without the tags."""
    if isinstance(case, dict):
        if tags := [key for key in case if key.startswith("$")]:
            return _lines(case[tags[0]], name)
        return [line for key, item in case.items() for line in _lines(item, key)]
    if isinstance(case, list) and any(isinstance(item, dict) for item in case):
        return [line for n, item in enumerate(case) for line in _lines(item, f"{name}[{n}]")]
    line = f"{name} = {case}"
    return [line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]} ..."] if name else []

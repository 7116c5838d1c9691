"""A failure in words, for the terminal, for JUnit and for pytest."""

import os
import shlex
import subprocess
from typing import Any

from verification.results import Result

_MAX_LINE = 600


def explain(result: Result, command: str | None = None) -> str:
    """What was found, on what input, and how to replay it. `command` is that of `--exec`."""
    rows = [("property", result.statement), ("found", result.message)]
    rows += [("expected", result.expected), ("actual", result.actual)]
    rows += [("" if n else "input", line) for n, line in enumerate(_lines(result.case))]
    if result.counterexample:
        words = ["hrem", "replay", result.counterexample, *(["--exec", command] if command else [])]
        quote = subprocess.list2cmdline if os.name == "nt" else shlex.join
        rows.append(("replay", quote(words)))
    return "\n".join(f"  {label:<10}{' '.join(row.splitlines())}" for label, row in rows if row)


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

"""A failure in words, for the terminal, for JUnit and for pytest."""

import os
import shlex
import subprocess
from typing import Any

from verification.isolation.source import Source
from verification.verdict import Verdict

_MAX_LINE, _MAX_LINES = 600, 16


def explain(result: Verdict, source: Source | None = None) -> str:
    """What was found, on what input, and how to replay it."""
    rows = [("property", result.statement), ("found", result.message)]
    rows += [("expected", result.expected), ("actual", result.actual)]
    lines = _lines(result.case)
    lines[_MAX_LINES:] = ["..."] * (len(lines) > _MAX_LINES)
    rows += [("" if n else "input", line) for n, line in enumerate(lines)]
    if result.counterexample and source and source.packed:  # an object has no name to type
        rows.append(("replay", f"verification.replay({result.counterexample!r}, model)"))
    elif result.counterexample:
        words = ["hrem", "replay", result.counterexample]
        if source:
            words += ["--exec"] * source.is_command + [source.reference]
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
    line = "data = those of dataset()" if (name, case) == ("data", None) else f"{name} = {case}"
    return [line if len(line) <= _MAX_LINE else f"{line[:_MAX_LINE]} ..."] if name else []

"""Failing cases as files: versioned JSON, named by their content, never overwritten."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hrem_core.errors import InputError
from hrem_core.support.files import replacing
from verification.isolation.source import Source
from verification.verdict import Verdict

FORMAT, VERSION = "hrem-counterexample", 1
MAX_BYTES = 20_000_000
MAX_DEPTH = 50
TRIED_FIRST = 10  # the newest files of a check and candidate


@dataclass(frozen=True)
class Counterexample:
    """What a replay needs."""

    check: str
    source: Source
    case: Any


def save(result: Verdict, source: Source, out: Path) -> Path:
    """Store a failed check's case under `out`."""
    path = out / "counterexamples" / f"{_stem(result.id, source)}-{_digest(result.case)}.json"
    fields = {
        "format": FORMAT,
        "version": VERSION,
        "check": result.id,
        "exec" if source.is_command else "candidate": source.absolute().reference,
        **{key: getattr(result, key) for key in ("statement", "message", "expected", "actual")},
        "case": result.case,
    }
    lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in fields.items())
    with replacing(path) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    return path


def saved(check: str, source: Source, out: Path) -> list[Path]:
    """The files that earlier runs of this check on this source left, newest first."""
    paths = (out / "counterexamples").glob(f"{_stem(check, source)}-*.json")
    return sorted(paths, key=lambda path: path.stat().st_mtime, reverse=True)[:TRIED_FIRST]


def read(path: Path) -> Counterexample:
    """Read a file, however an editor has saved it. Nothing in it is run."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a counterexample"
        )
    try:
        fields = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise InputError(f'{path} is not a counterexample: it lacks "format": "{FORMAT}"')
    if fields.get("version") != VERSION:
        raise InputError(
            f"{path} has format version {fields.get('version')!r:.20}; this release reads {VERSION}"
        )
    key_of_source = "exec" if "exec" in fields else "candidate"
    for key in ("check", key_of_source):
        if not isinstance(fields.get(key), str):
            raise InputError(f'{path} lacks the text "{key}"')
    if "case" not in fields or _is_deeper(fields["case"], MAX_DEPTH):
        raise InputError(f'{path} lacks a "case" of at most {MAX_DEPTH} levels')
    return Counterexample(
        fields["check"], Source(fields[key_of_source], key_of_source == "exec"), fields["case"]
    )


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    parts = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deeper(part, levels - 1) for part in parts)


def _stem(check: str, source: Source) -> str:
    return f"{check}-{_digest(source.absolute().reference)}"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]

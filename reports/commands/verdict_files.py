"""Verdicts for CI: JSON and JUnit XML."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from hrem_core.errors import InputError
from hrem_core.support.files import replacing
from reports.text import printable
from verification.engine.explanation import explain
from verification.isolation.source import Source
from verification.verdict import Verdict, Verdicts

_TAGS = {"failed": "failure", "inconclusive": "error", "skipped": "skipped"}
_COUNTS = {"failures": "failed", "errors": "inconclusive", "skipped": "skipped"}
# How our own files begin.
_OURS = re.compile(
    rb'\{\s*"checks": \[\s*\{\s*"id": "[\w.-]+",\s*"level": |'
    rb'<\?xml[^>]*>\s*<testsuites>\s*<testsuite name="hrem verify"'
)


def make_way(paths: dict[str, Path]) -> None:
    """Delete our earlier verdicts, so that none outlives a failed run. Refuse other files."""
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise InputError(f"{' and '.join(paths)} name the same file")
    for option, path in paths.items():
        if path.is_dir():
            raise InputError(f"{path} is a folder, not a file to write")
        is_code = path.suffix.lower() in (".py", ".r")
        if is_code or (path.exists() and not _is_ours(path)):
            hint = f"; to check it, write: hrem verify {path} {option} FILE" if is_code else ""
            raise InputError(
                f"{option} would write over {path}, which is not a file of verdicts{hint}"
            )
    for path in paths.values():
        path.unlink(missing_ok=True)


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(300)
    return not opening or bool(_OURS.match(opening))


def write_json(results: Verdicts, path: Path) -> None:
    """Write `{"checks": [...]}`, with what was checked and the names that were found."""
    fields: dict[str, object] = {"checks": [asdict(result) for result in results]}
    if inventory := results.inventory:
        fields |= {
            "source": inventory.source,
            "found": inventory.found,
            "not_found": inventory.absent,
        }
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")


def write_junit(results: Sequence[Verdict], path: Path, source: Source | None = None) -> None:
    """Write one test case a check; an inconclusive one is an error."""
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="hrem verify", tests=str(len(results)))
    for attribute, status in _COUNTS.items():
        suite.set(attribute, str(sum(result.status == status for result in results)))
    for result in results:
        case = SubElement(suite, "testcase", classname=f"hrem.{result.level}", name=result.id)
        case.set("time", f"{result.seconds:.3f}")
        if result.status in _TAGS:
            outcome = SubElement(case, _TAGS[result.status], message=printable(result.message))
            outcome.text = printable(explain(result, source))
    indent(root)
    with replacing(path) as scratch:
        ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)

"""Verdicts for CI: JSON and JUnit XML."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from hrem_core.files import replacing
from reports.text import printable
from verification.explanation import explain
from verification.results import Result

_TAGS = {"failed": "failure", "inconclusive": "error", "skipped": "skipped"}
_COUNTS = {"failures": "failed", "errors": "inconclusive", "skipped": "skipped"}


def write_json(results: Sequence[Result], path: Path) -> None:
    """Write `{"checks": [...]}`."""
    text = json.dumps({"checks": [asdict(result) for result in results]}, indent=2)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def write_junit(results: Sequence[Result], path: Path, command: str | None = None) -> None:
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
            outcome.text = printable(explain(result, command))
    indent(root)
    with replacing(path) as scratch:
        ElementTree(root).write(scratch, encoding="utf-8", xml_declaration=True)

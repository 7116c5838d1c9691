"""`hrem verify`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from hrem_core.errors import InputError
from verification.registry import DEFAULT_TIMEOUT, PROFILES, select


def add_target_arguments(parser: ArgumentParser, default: str) -> None:
    """The arguments that say what is judged, shared with `hrem replay`."""
    parser.add_argument(
        "candidate",
        nargs="?",
        metavar="CANDIDATE",
        help=f"path/file.py or package.module, with an optional :attribute (default: {default})",
    )
    parser.add_argument(
        "--exec", dest="command", help="a program that speaks the JSON-lines protocol"
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="S",
        help="seconds that one case may take (default: %(default)g)",
    )


def add_arguments(parser: ArgumentParser) -> None:
    add_target_arguments(parser, "the reference")
    add = parser.add_argument
    add("--premises-only", action="store_true", help="leave out the paper-level checks")
    add("--only", action="append", default=[], metavar="ID", help="a check, or a prefix such as em")
    add("--profile", choices=PROFILES, default="default", help="how many cases to try")
    add("--seed", type=int, default=0, metavar="N", help="seeds the cases (default: 0)")
    add("--jobs", type=int, metavar="N", help="child processes (default: the cores, up to 4)")
    add("--json", type=Path, metavar="FILE", help="write the verdicts as JSON")
    add("--junit", type=Path, metavar="FILE", help="write the verdicts as JUnit XML")
    add("--out", default="hrem-out", metavar="DIR", help="for counterexamples (default: hrem-out)")


def run(arguments: Namespace) -> int:
    from hrem_core.compiling import is_cached
    from reports.verdict_files import write_json, write_junit
    from reports.verdicts import print_findings, print_verdict
    from verification import exit_status, verify

    for path in (arguments.json, arguments.junit):
        if path and path.is_dir():
            raise InputError(f"{path} is a folder, not a file to write")
    select(arguments.only, arguments.premises_only)  # a bad id is refused before any notice
    if arguments.candidate is None and arguments.command is None and not is_cached():
        print("Compiling the reference, on this first use only.", file=sys.stderr)
    names = ("command", "premises_only", "only", "profile", "seed", "timeout", "out", "jobs")
    settings = {name: getattr(arguments, name) for name in names}
    results = verify(arguments.candidate, on_result=print_verdict, **settings)
    if arguments.json:
        write_json(results, arguments.json)
    if arguments.junit:
        write_junit(results, arguments.junit, arguments.command)
    print_findings(results, command=arguments.command)
    return exit_status(results)

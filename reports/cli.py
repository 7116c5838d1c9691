"""The `hrem` command: argument parsing, and the one place where errors become messages."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from hrem_core.errors import InputError
from hrem_core.support.cache import cache_folder
from reports.text import printable

# Only the chosen command's module is imported, which keeps `hrem --help` instant.
COMMANDS = {
    "report": "check your code, run a study, and write OUT/report.html",
    "simulate": "only run a study, and write its tables and best fits",
    "verify": "only check your EM, or your implementation of the paper's algorithms",
    "replay": "try a saved counterexample again",
    "list": "list the problems, the algorithms or the checks",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    argv = list(sys.argv[1:] if argv is None else argv)
    os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a user's name may not fit the encoding
    try:
        arguments = _parser(argv[0] if argv else None).parse_args(argv)
        return int(arguments.run(arguments))
    except InputError as error:
        return _fail(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit complains
        return 141
    except OSError as error:
        return _fail(f"{error.strerror}: {error.filename}" if error.filename else str(error))
    except KeyboardInterrupt:
        return _fail("interrupted", status=130)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="hrem",
        description="Is this EM-type optimiser correct, and how often does it reach the "
        "global optimum?",
        epilog="Exit status: 0 all held; 1 a check was violated, or every run failed; "
        "2 bad input or no verdict.",
    )
    commands = parser.add_subparsers(required=True, title="commands")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"reports.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _fail(message: str, status: int = 2) -> int:
    print(f"hrem: {printable(' '.join(message.splitlines()))}", file=sys.stderr)
    return status

"""`hrem replay`."""

from argparse import ArgumentParser, Namespace

from reports.commands.verify import add_target_arguments


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="COUNTEREXAMPLE.json", help="a file from hrem verify")
    add_target_arguments(parser, "the one that the file names")


def run(arguments: Namespace) -> int:
    from reports.verdicts import print_findings, print_verdict
    from verification import exit_status, replay

    result = replay(
        arguments.file, arguments.candidate, command=arguments.command, timeout=arguments.timeout
    )
    print_verdict(result)
    print_findings([result], command=arguments.command)
    return exit_status([result])

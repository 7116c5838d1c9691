"""`hrem report`: run a study, check its implementations, and write the page."""

import argparse
from pathlib import Path

from hrem_core.errors import InputError
from reports import studying
from reports.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    studying.add_study_options(parser)
    parser.add_argument(
        "--from",
        dest="source",
        metavar="DIR",
        help="run nothing: rebuild the report stored in DIR, there or in --out",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.source is not None and (given := studying.given_study_options(arguments)):
        raise InputError(f"--from rebuilds a stored study as it is, so {given[0]} cannot be given")
    plan = studying.plan_from(arguments) if arguments.source is None else None

    from reports.page.making import make_report, remake_report
    from reports.page.writing import PAGE
    from reports.summary import print_summary
    from simulations.folder import Folder
    from simulations.results import load_results
    from simulations.store import FILE_NAME
    from verification import exit_status

    if plan:
        with Folder(studying.out_folder(arguments), studying.notify) as folder:
            results = studying.simulate(plan, folder, arguments)
            evidence = make_report(plan.study, results, folder)
    else:
        if not (Path(arguments.source) / FILE_NAME).is_file():
            load_results(arguments.source)  # refuses it before any folder is made
        with Folder(arguments.out or arguments.source, studying.notify) as folder:
            results = folder.restore(arguments.source)
            studying.export(folder, results, arguments)
            evidence = remake_report(results, folder)
    print_summary(results)
    print(printable(f"Wrote {folder.path / PAGE}"))
    statuses = {exit_status(verified.checks) for verified in evidence.verifications}
    return 1 if 1 in statuses else max(statuses, default=0)

"""`hrem report`: check the user's code, run the study, and write the page."""

import argparse
from pathlib import Path

from hrem_core.errors import InputError
from reports.commands import study_options as studying
from reports.text import notify, printable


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

    from reports.building import check_users_code, make_report, remake_report
    from reports.terminal.summary import print_summary
    from simulations.run import restore
    from simulations.storage.folder import PAGE, Folder
    from simulations.storage.store import FILE_NAME
    from verification import exit_status

    if plan:
        with Folder(studying.out_folder(arguments), notify) as folder:
            verifications = check_users_code(plan, folder.path)
            results = studying.simulate(plan, folder, arguments, then="reports.page.writing")
            evidence = make_report(results, verifications, folder)
    else:
        from simulations.analysis.results import load_results

        if not (Path(arguments.source) / FILE_NAME).is_file():
            load_results(arguments.source)  # refuses it before any folder is made
        with Folder(arguments.out or arguments.source, notify) as folder:
            results = restore(arguments.source, folder)
            studying.export(folder, results, arguments)
            evidence = remake_report(results, folder)
    print_summary(results)
    print(printable(f"Wrote {folder.path / PAGE}"))
    statuses = {exit_status(verified.checks) for verified in evidence.verifications}
    return 1 if 1 in statuses or results.alarms else max(statuses, default=0)

"""`hrem simulate`: run a study, and write its tables."""

import argparse

from reports.commands.study_options import add_study_options, out_folder, plan_from, simulate
from reports.text import notify, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from reports.terminal.summary import print_summary
    from simulations.storage.folder import ESTIMATES, FITS, TABLES, Folder

    plan = plan_from(arguments)
    with Folder(out_folder(arguments), notify) as folder:
        results = simulate(plan, folder, arguments)
    print_summary(results)
    written = [*TABLES, FITS, "posteriors/"] if results.posteriors else [*TABLES, FITS]
    written += [ESTIMATES] if results.planted else []
    print(printable(f"Wrote {', '.join(written)} in {folder.path}"))
    return 1 if results.alarms else 0

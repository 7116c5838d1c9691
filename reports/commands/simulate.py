"""`hrem simulate`: run a study, and write its tables."""

import argparse

from reports.studying import add_study_options, notify, out_folder, plan_from, simulate
from reports.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from reports.summary import print_summary
    from simulations.folder import TABLES, Folder

    plan = plan_from(arguments)
    with Folder(out_folder(arguments), notify) as folder:
        results = simulate(plan, folder, arguments)
    print_summary(results)
    print(printable(f"Wrote {', '.join(str(folder.path / name) for name in TABLES)}"))
    return 0

"""A study from beginning to end: plan it, make its runs, store them and judge them."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from simulations.running.aiming import complete_study
from simulations.running.executors import Pool, open_pool
from simulations.running.runner import Notify, Progress
from simulations.running.staleness import stale_keys
from simulations.storage.folder import ESTIMATES, FITS, TABLES, Folder, quiet
from simulations.storage.store import FILE_NAME, FORMAT_VERSION, Unreadable, open_store
from simulations.study.file import read_study
from simulations.study.plan import Plan, make_plan
from simulations.study.schema import Study

if TYPE_CHECKING:  # it imports pandas, which the first runs need not wait for
    from simulations.analysis.results import Results


def run_study(
    study: Study | str | Path,
    out: str | Path = "hrem-out",
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    notify: Notify = print,
) -> "Results":
    """Run or resume a study, and write its tables.

    Parameters
    ----------
    study : Study or path
        A study, a study file, or a model file in Python or R.
    out : path
        The output folder. Stored runs that still hold are not made again.
    jobs : int, optional
        Worker processes. By default, one for each core.
    scheduler : str, optional
        The address of a Dask cluster to run on.
    notify : callable
        Is given each message for the user.

    Returns
    -------
    Results
    """
    study = study if isinstance(study, Study) else read_study(study)
    plan = make_plan(study, portable=scheduler is not None)
    for guess in plan.manifest.guesses():
        notify(guess)
    with Folder(out, notify) as folder:
        run_and_store(plan, folder, jobs, scheduler)
        return judge(folder)


def run_and_store(
    plan: Plan,
    folder: Folder,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress = quiet,
) -> None:
    """Make the runs that the folder lacks, or that no longer hold."""
    with open_pool(jobs, scheduler, folder.notify) as pool:
        if stale := _stale(plan, folder, pool):
            folder.notify("A stored run did not repeat, so your code or its data have changed.")
        if stale or not folder.holds(plan.manifest):
            folder.replace_study(plan.manifest, plan.study.runs, folder.store_path, left_out=stale)
        with open_store(folder.store_path) as store:
            store.forget_faults()
            complete_study(plan, store, pool, folder.notify, progress)


def judge(folder: Folder, results: "Results | None" = None) -> "Results":
    """Judge the folder's runs, unless the results are at hand, and write the tables."""
    from simulations.analysis.posteriors import file_names
    from simulations.analysis.results import load_results
    from simulations.storage.csvfiles import write_csv

    results = results or load_results(folder.path)
    for name in (*TABLES, ESTIMATES) if results.planted else TABLES:
        with folder.writing(name) as path:
            write_csv(getattr(results, name.removesuffix(".csv")), path)
    for problem, name in file_names(results.posteriors).items():
        with folder.writing(name) as path:
            write_csv(results.posteriors[problem], path)
    with folder.writing(FITS) as path:
        fits = json.dumps(results.fits, indent=1, ensure_ascii=False)
        path.write_text(fits + "\n", "utf-8", "backslashreplace")
    return results


def restore(source: str | Path, folder: Folder) -> "Results":
    """Make the study stored in `source` this folder's, and write the tables. Runs nothing."""
    from simulations.analysis.results import load_results

    results, origin = load_results(source), Path(source) / FILE_NAME
    is_here = folder.store_path.exists() and origin.samefile(folder.store_path)
    if not is_here or results.format_version != FORMAT_VERSION:
        folder.replace_study(results.manifest, results.study.runs, origin, results.attachments)
    return judge(folder, results)


def _stale(plan: Plan, folder: Folder, pool: Pool) -> set[str]:
    if folder.store_path.exists():
        with suppress(Unreadable), open_store(folder.store_path) as store:
            return stale_keys(plan.cells, store, pool)
    return set()

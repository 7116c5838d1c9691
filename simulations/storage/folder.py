"""The output folder: one study at a time, and nothing in it ever destroyed."""

import itertools
import json
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock, Timeout

from hrem_core.errors import InputError
from hrem_core.support.files import replacing
from simulations.running import tasks
from simulations.running.executors import Pool, open_pool
from simulations.running.runner import Notify, Progress, complete
from simulations.running.staleness import stale_keys
from simulations.running.user_code import file_digest
from simulations.storage.manifest import DETAILS, Manifest
from simulations.storage.store import FILE_NAME, FORMAT_VERSION, Store, Unreadable, open_store
from simulations.study.file import read_study
from simulations.study.plan import Plan, make_plan
from simulations.study.schema import Study

if TYPE_CHECKING:
    from simulations.analysis.results import Results

TABLES = ("runs.csv", "summary.csv", "comparisons.csv", "optima.csv")
FITS = "fits.json"


def _quiet(*_: object) -> None:
    pass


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
    with Folder(out, notify) as folder:
        return folder.run(plan, jobs=jobs, scheduler=scheduler)


class Folder:
    """An output folder, locked against other commands for the length of a `with` block."""

    def __init__(self, path: str | Path, notify: Notify = _quiet) -> None:
        self.path = Path(path)
        self._notify = notify
        self._store = self.path / FILE_NAME
        self._lock = FileLock(self.path / ".hrem.lock", timeout=0)
        self._results: Results | None = None
        self._recorded: dict[str, str] | None = (
            None  # the digests of the files that we wrote before
        )
        self._written: dict[str, str] = {}

    def __enter__(self) -> Self:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"the output folder {self.path} is a file")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"another hrem command is using {self.path}; wait for it, or choose another --out"
            ) from None
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._written:
                with open_store(self._store) as store, store.transaction():
                    for name, digest in self._written.items():
                        store.add_output(name, digest)
        finally:
            self._lock.release()

    def run(
        self,
        plan: Plan,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress = _quiet,
    ) -> "Results":
        """Make the runs that the folder lacks, and write the tables."""
        with open_pool(jobs, scheduler, self._notify) as pool:
            stale = self._stale(plan, pool)
            if stale or not self._holds(plan.manifest):
                self._replace_study(plan.manifest, plan.study.runs, self._store, left_out=stale)
            with open_store(self._store) as store:
                store.forget_errors()
                complete(plan.cells, plan.study.runs, store, pool, self._notify, progress)
                _add_details(plan, store, pool)
        return self._write_tables()

    def restore(self, source: str | Path) -> "Results":
        """Make the study stored in `source` this folder's, and write the tables. Runs nothing."""
        from simulations.analysis.results import load_results

        results = load_results(source)
        origin = Path(source) / FILE_NAME
        is_here = self._store.exists() and origin.samefile(self._store)
        if not is_here or results.format_version != FORMAT_VERSION:
            self._replace_study(results.manifest, results.study.runs, origin, results.attachments)
        return self._write_tables(results)

    def attach(self, name: str, content: str) -> None:
        """Store a text with the study. It appears in `Results.attachments`."""
        with open_store(self._store) as store:
            store.attach(name, content)
        if self._results:
            self._results.attachments[name] = content

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A scratch path that becomes this file of the study once it is whole."""
        path = self.path / name
        for leftover in path.parent.glob(f".{path.name}.*.part"):
            leftover.unlink()
        if self._recorded is None:
            with open_store(self._store) as store:
                self._recorded = store.outputs()
        try:
            with replacing(path) as scratch:
                yield scratch
                digest, ours = (
                    file_digest(scratch),
                    self._written.get(name) or self._recorded.get(name),
                )
                if path.is_dir() or (path.exists() and file_digest(path) not in (digest, ours)):
                    aside = self._set_aside([name], "other-files")
                    self._notify(
                        f"Moved {name} to {aside}, since it "
                        + ("was edited." if ours else "is not of this study.")
                    )
                if digest != self._recorded.get(name):
                    self._written[name] = digest
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None

    def _stale(self, plan: Plan, pool: Pool) -> set[str]:
        if self._store.exists():
            with suppress(Unreadable), open_store(self._store) as store:
                if stale := stale_keys(plan.cells, store, pool):
                    self._notify(
                        "A stored run did not repeat, so your code or its data have changed."
                    )
                return stale
        return set()

    def _holds(self, manifest: Manifest) -> bool:
        if self._store.exists():
            with suppress(Unreadable), open_store(self._store) as store:
                if (
                    store.manifest().to_json() == manifest.to_json()
                    and store.version == FORMAT_VERSION
                ):
                    # Reading every chunk finds damage now, while the study can be made anew.
                    return all(len(c) for *_, key in manifest.cells() for c in store.chunks(key))
        return False

    def _replace_study(
        self,
        manifest: Manifest,
        runs: int,
        origin: Path,
        attachments: dict[str, str] | None = None,
        left_out: Collection[str] = (),
    ) -> None:
        """Begin a study with those runs of `origin` that apply, and retire the folder's own."""
        fresh = self.path / f".new-{FILE_NAME}"
        for leftover in self.path.glob(f"{fresh.name}*"):
            leftover.unlink()
        with open_store(fresh, create=True) as store:
            store.begin(manifest)
            with store.transaction():
                if origin.exists():
                    _copy_runs(
                        origin,
                        store,
                        [key for *_, key in manifest.cells() if key not in left_out],
                        runs,
                    )
                for name, content in (attachments or {}).items():
                    store.attach(name, content)
        if self._store.exists():
            self._retire()
        fresh.replace(self._store)
        self._recorded = None

    def _retire(self) -> None:
        outputs = {*TABLES, FITS}
        with suppress(Unreadable), open_store(self._store) as store:
            outputs = set(store.outputs())
        inside = self.path.resolve()
        names = [n for n in sorted(outputs) if inside in (inside / n).resolve().parents]
        # The store goes last: if this is cut short, the next command finishes the move.
        aside = self._set_aside([*names, f"{FILE_NAME}-journal", FILE_NAME], "study")
        self._notify(f"{self.path} held an earlier study, which is now in {aside}.")

    def _set_aside(self, names: list[str], kind: str) -> Path:
        """Move files to the first folder under previous/ that has none of them."""
        present = [name for name in names if (self.path / name).exists()]
        folders = (self.path / "previous" / f"{kind}-{n:03}" for n in itertools.count(1))
        aside = next(f for f in folders if not any((f / name).exists() for name in present))
        for name in present:
            (aside / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.path / name, aside / name)
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.path / parent).rmdir()
        return aside

    def _write_tables(self, results: "Results | None" = None) -> "Results":
        from simulations.analysis.results import load_results
        from simulations.storage.csvfiles import write_csv

        self._results = results = results or load_results(self.path)
        for name in TABLES:
            with self.writing(name) as path:
                write_csv(getattr(results, name.removesuffix(".csv")), path)
        with self.writing(FITS) as path:
            path.write_text(
                json.dumps(results.fits, indent=1, ensure_ascii=False) + "\n",
                "utf-8",
                "backslashreplace",
            )
        return results


def _add_details(plan: Plan, store: Store, pool: Pool) -> None:
    """Store what the page needs from each table, so that it can be drawn without the table."""
    asked, stored = {}, store.attachments()
    for problem, keys in zip(plan.manifest.problems, plan.manifest.keys, strict=True):
        if (
            problem.family
            and DETAILS + problem.name not in stored
            and (fit := store.best_fit(keys))
        ):
            model = next(cell.model for cell in plan.cells if cell.key in keys)
            function = "simulations.analysis.fit_details:fit_details"
            asked[problem.name] = pool.submit(tasks.call, function, model, fit.value, fit.params)
    for name, details in asked.items():
        store.attach(DETAILS + name, details.result().model_dump_json())


def _copy_runs(origin: Path, store: Store, keys: list[str], runs: int) -> None:
    with suppress(Unreadable), open_store(origin) as earlier:
        earlier.manifest()
        for key in keys:
            for chunk in earlier.chunks(key):
                if chunk.first < runs:
                    store.add(key, chunk.below(runs))

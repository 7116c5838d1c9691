"""The output folder: one study at a time, and nothing in it ever destroyed."""

import itertools
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import FileLock, Timeout

from hrem_core.errors import InputError
from hrem_core.files import replacing
from simulations.executors import open_pool
from simulations.manifest import Manifest
from simulations.plan import Plan, make_plan
from simulations.runner import Notify, Progress, complete
from simulations.store import FILE_NAME, Store, Unreadable, open_store
from simulations.study import Study
from simulations.study_file import read_study

if TYPE_CHECKING:
    from simulations.results import Results

TABLES = ("runs.csv", "summary.csv", "comparisons.csv")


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
    """Run or resume a study, or the one in a study file, and write its tables to `out`."""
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
        with open_pool(jobs, scheduler) as pool:
            if not self._holds(plan.manifest):
                self._replace_study(plan.manifest, plan.study.runs, self._store)
            with open_store(self._store) as store:
                complete(plan.cells, plan.study.runs, store, pool, self._notify, progress)
        return self._write_tables()

    def restore(self, source: str | Path) -> "Results":
        """Make the study stored in `source` this folder's, and write the tables. Runs nothing."""
        from simulations.results import load_results

        results = load_results(source)
        origin = Path(source) / FILE_NAME
        if not (self._store.exists() and origin.samefile(self._store)):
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
        self.claim([name])
        path = self.path / name
        for leftover in path.parent.glob(f".{path.name}.*.part"):
            leftover.unlink()
        try:
            with replacing(path) as scratch:
                yield scratch
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None

    def claim(self, names: Iterable[str]) -> None:
        """Make these paths the study's. What is there now, and is not the study's, is set aside."""
        with open_store(self._store) as store, store.transaction():
            new = [name for name in names if store.add_output(name)]
            if strangers := [name for name in new if (self.path / name).exists()]:
                aside = self._set_aside(strangers, "other-files")
                self._notify(f"Moved {', '.join(strangers)}, not of this study, to {aside}.")

    def _holds(self, manifest: Manifest) -> bool:
        if self._store.exists():
            with suppress(Unreadable), open_store(self._store) as store:
                if store.manifest().to_json() == manifest.to_json():
                    # Reading every chunk finds damage now, while the study can be made anew.
                    return all(len(c) for *_, key in manifest.cells() for c in store.chunks(key))
        return False

    def _replace_study(
        self, manifest: Manifest, runs: int, origin: Path, attachments: dict[str, str] | None = None
    ) -> None:
        """Begin a study with those runs of `origin` that apply, and retire the folder's own."""
        fresh = self.path / f".new-{FILE_NAME}"
        for leftover in self.path.glob(f"{fresh.name}*"):
            leftover.unlink()
        with open_store(fresh, create=True) as store:
            store.begin(manifest)
            with store.transaction():
                if origin.exists():
                    _copy_runs(origin, store, manifest, runs)
                for name, content in (attachments or {}).items():
                    store.attach(name, content)
        if self._store.exists():
            self._retire()
        fresh.replace(self._store)
        self.claim(TABLES)

    def _retire(self) -> None:
        outputs = set(TABLES)
        with suppress(Unreadable), open_store(self._store) as store:
            outputs = store.outputs()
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
        from simulations.csvfiles import write_csv
        from simulations.results import load_results

        self._results = results = results or load_results(self.path)
        for name in TABLES:
            with self.writing(name) as path:
                write_csv(getattr(results, name.removesuffix(".csv")), path)
        return results


def _copy_runs(origin: Path, store: Store, manifest: Manifest, runs: int) -> None:
    with suppress(Unreadable), open_store(origin) as earlier:
        earlier.manifest()
        for *_, key in manifest.cells():
            for chunk in earlier.chunks(key):
                if chunk.first < runs:
                    store.add(key, chunk.below(runs))

"""The output folder: one study at a time, and nothing in it ever destroyed."""

import itertools
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from hrem_core.errors import InputError
from hrem_core.support.files import replacing
from simulations.storage.manifest import Manifest
from simulations.storage.provenance import file_digest
from simulations.storage.store import FILE_NAME, FORMAT_VERSION, Store, Unreadable, open_store

TABLES = ("runs.csv", "summary.csv", "comparisons.csv", "optima.csv")
PAGE = "report.html"
FITS, ESTIMATES = "fits.json", "estimates.csv"


def quiet(*_: object) -> None:
    pass


class Folder:
    """An output folder, locked against other commands for the length of a `with` block."""

    def __init__(self, path: str | Path, notify: Callable[[str], None] = quiet) -> None:
        self.path = Path(path)
        self.notify = notify
        self.store_path = self.path / FILE_NAME
        self._lock = FileLock(self.path / ".hrem.lock", timeout=0)
        self._recorded: dict[str, str] | None = None  # the digests of the files written before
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
                with open_store(self.store_path) as store, store.transaction():
                    for name, digest in self._written.items():
                        store.add_output(name, digest)
        finally:
            self._lock.release()

    def attach(self, name: str, content: str) -> None:
        """Store a text with the study."""
        with open_store(self.store_path) as store:
            store.attach(name, content)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """A scratch path that becomes this file of the study once it is whole."""
        path = self.path / name
        for leftover in path.parent.glob(f".{path.name}.*.part"):
            leftover.unlink()
        if self._recorded is None:
            with open_store(self.store_path) as store:
                self._recorded = store.outputs()
        try:
            with replacing(path) as scratch:
                yield scratch
                digest = file_digest(scratch)
                ours = self._written.get(name) or self._recorded.get(name)
                if path.is_dir() or (path.exists() and file_digest(path) not in (digest, ours)):
                    aside = self._set_aside([name], "other-files")
                    cause = "was edited" if ours else "is not of this study"
                    self.notify(f"Moved {name} to {aside}, since it {cause}.")
                if digest != self._recorded.get(name):
                    self._written[name] = digest
        except OSError as error:
            raise OSError(error.errno, error.strerror or str(error), str(path)) from None

    def holds(self, manifest: Manifest) -> bool:
        """Whether this very study is stored, undamaged and in today's format."""
        if self.store_path.exists():
            with suppress(Unreadable), open_store(self.store_path) as store:
                is_same = store.manifest().to_json() == manifest.to_json()
                if is_same and store.version == FORMAT_VERSION:
                    # Reading every chunk finds damage now, while the study can be made anew.
                    return all(len(c) for *_, key in manifest.cells() for c in store.chunks(key))
        return False

    def replace_study(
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
                    keys = [key for *_, key in manifest.cells() if key not in left_out]
                    _copy_runs(origin, store, keys, runs)
                for name, content in (attachments or {}).items():
                    store.attach(name, content)
        if self.store_path.exists():
            self._retire()
        fresh.replace(self.store_path)
        self._recorded = None

    def _retire(self) -> None:
        outputs = {*TABLES, FITS}
        with suppress(Unreadable), open_store(self.store_path) as store:
            outputs = set(store.outputs())
        inside = self.path.resolve()
        names = [n for n in sorted(outputs) if inside in (inside / n).resolve().parents]
        # The store goes last: if this is cut short, the next command finishes the move.
        aside = self._set_aside([*names, f"{FILE_NAME}-journal", FILE_NAME], "study")
        self.notify(f"{self.path} held an earlier study, which is now in {aside}.")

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


def _copy_runs(origin: Path, store: Store, keys: list[str], runs: int) -> None:
    with suppress(Unreadable), open_store(origin) as earlier:
        earlier.manifest()
        for key in keys:
            for chunk in earlier.chunks(key):
                if chunk.first < runs:
                    store.add(key, chunk.below(runs))

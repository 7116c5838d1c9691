"""The stored form of a study: one SQLite file, which a crash never leaves half written."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from hrem_core.errors import InputError
from simulations.storage.manifest import Manifest
from simulations.storage.migration import migrated
from simulations.storage.records import ROSE, RUN, STEP, Chunk, Fit

FILE_NAME = "study.sqlite"
FORMAT_VERSION = 2

_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE manifest (json TEXT NOT NULL);
CREATE TABLE chunks (
    key TEXT, first INTEGER, count INTEGER, errors TEXT, checksum INTEGER,
    runs BLOB, step_counts BLOB, steps BLOB, fits TEXT, PRIMARY KEY (key, first)
);
CREATE TABLE attachments (name TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE outputs (path TEXT PRIMARY KEY, digest TEXT);
"""
# Version 1 has no fits and no digests. These views show it as version 2 without changing it.
_AS_VERSION_2 = """
CREATE TEMP VIEW chunks AS SELECT *, '[]' AS fits FROM main.chunks;
CREATE TEMP VIEW outputs AS SELECT path, '' AS digest FROM main.outputs;
"""
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")


class Unreadable(InputError):
    """A file that is damaged, or not a study of a format that this release knows."""

    def __init__(self, path: Path, cause: object) -> None:
        first_line = str(cause).partition("\n")[0]
        super().__init__(f"{path} is not a readable study: {first_line}")


class Store:
    """An open study file. Each change is a transaction of its own."""

    def __init__(self, path: Path, connection: sqlite3.Connection) -> None:
        self.path = path
        self._sql = connection.execute
        self._connection = connection
        (self.version,) = self._sql("PRAGMA user_version").fetchone()
        if self.version == 1:
            connection.executescript(_AS_VERSION_2)

    def manifest(self) -> Manifest:
        if self.version not in (1, FORMAT_VERSION):
            cause = (
                f"its format is version {self.version}, and this hrem reads 1 and {FORMAT_VERSION}"
            )
            raise Unreadable(self.path, cause)
        try:
            stored = json.loads(self._sql("SELECT * FROM manifest").fetchone()[0])
            return Manifest.model_validate(migrated(stored))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise Unreadable(self.path, error) from None

    def begin(self, manifest: Manifest) -> None:
        """Lay out a new, empty file."""
        self._connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        self._sql("INSERT INTO manifest VALUES (?)", (manifest.to_json(),))

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One commit for many changes, or one consistent view for many reads."""
        self._sql("BEGIN")
        with self._connection:
            yield

    def add(self, key: str, chunk: Chunk) -> None:
        blobs = [array.tobytes() for array in (chunk.runs, chunk.step_counts, chunk.steps)]
        errors, fits = json.dumps(chunk.errors), json.dumps(chunk.fits)
        row = (key, chunk.first, len(chunk), errors, _checksum(blobs, fits), *blobs, fits)
        self._sql("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def forget_faults(self) -> None:
        """Drop the chunks that hold an error or a violation, so that they are made again."""
        self._sql("DELETE FROM chunks WHERE errors != '{}' OR instr(runs, ?)", (ROSE,))

    def chunks(self, key: str) -> Iterator[Chunk]:
        """The stored runs of a cell, in order, a chunk at a time."""
        rows = self._sql("SELECT * FROM chunks WHERE key = ? ORDER BY first", (key,))
        for _, first, count, errors, checksum, *blobs, fits in rows:
            try:
                runs, counts, steps = map(np.frombuffer, blobs, (RUN, np.dtype("<u4"), STEP))
                causes = {int(run): str(cause) for run, cause in json.loads(errors).items()}
                if (
                    checksum != _checksum(blobs, fits)
                    or (len(runs), len(counts), len(steps)) != (count, count, counts.sum())
                    or not all(first <= run < first + count for run in causes)
                ):
                    raise ValueError("some of its runs are damaged")
            except (ValueError, TypeError, AttributeError) as error:
                raise Unreadable(self.path, error) from None
            yield Chunk(first, runs, counts, steps, causes, [Fit(*fit) for fit in json.loads(fits)])

    def best_fit(self, keys: list[str]) -> Fit | None:
        """The best fit of these cells. Of equals, it is the first."""
        fits = (fit for key in keys for chunk in self.chunks(key) for fit in chunk.fits)
        return min(fits, key=lambda fit: fit.value, default=None)

    def gaps(self, key: str, runs: int) -> list[range]:
        """The runs of a cell that are not stored yet."""
        gaps, end = [], 0
        rows = self._sql("SELECT first, count FROM chunks WHERE key = ? ORDER BY first", (key,))
        for first, count in [*rows, (runs, 0)]:
            if not (isinstance(first, int) and isinstance(count, int) and first >= end):
                raise Unreadable(self.path, "its runs overlap")
            gaps.append(range(end, first))
            end = first + count
        return [gap for gap in gaps if gap]

    def attach(self, name: str, content: str) -> None:
        self._sql("INSERT OR REPLACE INTO attachments VALUES (?, ?)", (name, content))

    def attachments(self) -> dict[str, str]:
        return dict(self._sql("SELECT name, content FROM attachments ORDER BY name"))

    def add_output(self, name: str, digest: str) -> None:
        """Note that a file of the folder belongs to this study, and what we wrote into it."""
        self._sql("INSERT OR REPLACE INTO outputs VALUES (?, ?)", (name, digest))

    def outputs(self) -> dict[str, str]:
        return {str(name): digest for name, digest in self._sql("SELECT path, digest FROM outputs")}


@contextmanager
def open_store(path: Path, *, create: bool = False) -> Iterator[Store]:
    """Open a study file; SQLite's errors inside the block become messages."""
    # Open for writing if allowed, so that SQLite can roll back an interrupted transaction.
    address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
    try:
        connection = sqlite3.connect(address, timeout=60, isolation_level=None, uri=True)
        with closing(connection):
            connection.execute("PRAGMA trusted_schema = OFF")
            yield Store(path, connection)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(_NO_ROOM):
            raise OSError(
                f"cannot use {path}: {error}. Is the disk full? "
                "The finished runs are kept, and the same command resumes"
            ) from None
        raise Unreadable(path, error) from None


def _checksum(blobs: list[bytes], fits: str) -> int:
    # Without the brackets, so that having no fits adds nothing.
    return zlib.crc32(b"".join([*blobs, fits[1:-1].encode()]))

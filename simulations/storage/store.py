"""The stored form of a study: one SQLite file, which a crash never leaves half written."""

import json
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from hrem_core.errors import InputError
from simulations.storage.examined import DETAILS
from simulations.storage.manifest import Manifest
from simulations.storage.migration import AS_VERSION_2, migrated, with_old_fits, with_starts
from simulations.storage.records import ROSE, RUN, STEP, Chunk, Ends, RunEnd

FILE_NAME = "study.sqlite"
FORMAT_VERSION = 3

_SCHEMA = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE manifest (json TEXT NOT NULL);
CREATE TABLE chunks (
    key TEXT, first INTEGER, count INTEGER, errors TEXT, checksum INTEGER,
    runs BLOB, step_counts BLOB, steps BLOB, ends BLOB, PRIMARY KEY (key, first)
);
CREATE TABLE attachments (name TEXT PRIMARY KEY, content TEXT NOT NULL);
CREATE TABLE outputs (path TEXT PRIMARY KEY, digest TEXT);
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
            connection.executescript(AS_VERSION_2)

    def manifest(self) -> Manifest:
        if not 1 <= self.version <= FORMAT_VERSION:
            cause = (
                f"its format is version {self.version}, and this hrem reads 1 to {FORMAT_VERSION}"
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
        blobs.append(_packed(chunk.ends))
        row = (key, chunk.first, len(chunk), json.dumps(chunk.errors), _checksum(blobs), *blobs)
        self._sql("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)

    def forget_faults(self) -> None:
        """Drop the chunks that hold an error or a violation, so that they are made again."""
        faulty = "DELETE FROM chunks WHERE errors != '{}' OR instr(runs, ?)"
        if self._sql(faulty, (ROSE,)).rowcount:  # the new runs may end elsewhere
            self._sql("DELETE FROM attachments WHERE name LIKE ?", (f"{DETAILS}%",))

    def forget_stopped(self, keys: list[str], attachment: str) -> None:
        """Drop these cells' chunks in which a run stopped at a target, and what they gave."""
        with self.transaction():
            for key in keys:
                self._sql("DELETE FROM chunks WHERE key = ? AND instr(runs, ?)", (key, b"target"))
            self._sql("DELETE FROM attachments WHERE name = ?", (attachment,))

    def chunks(self, key: str) -> Iterator[Chunk]:
        """The stored runs of a cell, in order, a chunk at a time."""
        rows = self._sql("SELECT * FROM chunks WHERE key = ? ORDER BY first", (key,))
        for _, first, count, errors, checksum, *blobs in rows:
            try:
                is_old = self.version < 3  # its last column is JSON, whose brackets were not summed
                runs = with_starts(blobs[0]) if is_old else np.frombuffer(blobs[0], RUN)
                counts, steps = np.frombuffer(blobs[1], "<u4"), np.frombuffer(blobs[2], STEP)
                blobs[3] = blobs[3][1:-1].encode() if is_old else blobs[3]
                causes = {int(run): str(cause) for run, cause in json.loads(errors).items()}
                if (
                    checksum != _checksum(blobs)
                    or (len(runs), len(counts), len(steps)) != (count, count, counts.sum())
                    or not all(first <= run < first + count for run in causes)
                ):
                    raise ValueError("some of its runs are damaged")
            except (ValueError, TypeError, AttributeError) as error:
                raise Unreadable(self.path, error) from None
            yield Chunk(first, runs, counts, steps, causes, [] if is_old else _unpacked(blobs[3]))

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
        stored = dict(self._sql("SELECT name, content FROM attachments ORDER BY name"))
        if self.version != 2:
            return stored
        try:
            fits = self._sql("SELECT key, fits FROM chunks ORDER BY first").fetchall()
            return with_old_fits(stored, self.manifest(), fits)
        except (ValueError, TypeError, LookupError) as error:
            raise Unreadable(self.path, error) from None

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


def _checksum(blobs: list[bytes]) -> int:
    return zlib.crc32(b"".join(blobs))


def _packed(ends: Ends) -> bytes:
    """The number of ends, then a row for each: four fields and the packed parameters."""
    rows = [[end.run, end.value, end.has_collapsed, end.is_cut_short, *end.w] for end in ends]
    return np.append(len(ends), rows).astype("<f8").tobytes()


def _unpacked(blob: bytes) -> Ends:
    numbers = np.frombuffer(blob, "<f8")
    rows = numbers[1:].reshape(int(numbers[0]), -1) if numbers[0] else ()
    return [RunEnd(int(r[0]), float(r[1]), r[4:].copy(), bool(r[2]), bool(r[3])) for r in rows]

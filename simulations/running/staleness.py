"""Whether stored runs of users' code still hold.

No list of watched files could be complete: code reads databases, libraries and the environment. So
a few stored runs are made again, and the rest are trusted only if those repeat.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from simulations.running import tasks
from simulations.running.executors import Pool
from simulations.storage.records import ROSE, Chunk
from simulations.storage.store import Store
from simulations.study.cell import Cell

_COMPARED = ["passes", "value", "stop"]


def stale_keys(cells: Sequence[Cell], store: Store, pool: Pool) -> set[str]:
    """The keys of all cells that share users' code with a run that did not repeat."""
    repeats = [
        (
            cell,
            row,
            pool.submit(tasks.run_chunk, pool.share(_as_then(cell, row)), range(run, run + 1)),
        )
        for cell in cells
        if cell.user_code
        for run, row in _sampled(list(store.chunks(cell.key)))
    ]
    changed = {
        code
        for cell, row, again in repeats
        if not _is_same(row, again.result())
        for code in cell.user_code
    }
    return {cell.key for cell in cells if changed.intersection(cell.user_code)}


def _as_then(cell: Cell, row: tuple[int, float, bytes]) -> Cell:
    return replace(cell, aim=row[1]) if row[2] == b"target" else cell


def _sampled(chunks: list[Chunk]) -> list[tuple[int, tuple[int, float, bytes]]]:
    """Of the runs with no error, the first, the last, the best, and the first violation."""
    rows = {
        run: row
        for chunk in chunks
        for run, row in enumerate(chunk.runs[_COMPARED].tolist(), chunk.first)
        if run not in chunk.errors
    }
    chosen = {min(rows), max(rows), min(rows, key=lambda run: rows[run][1])} if rows else set()
    chosen.update([run for run, (*_, stop) in rows.items() if stop == ROSE][:1])
    return [(run, rows[run]) for run in chosen]


def _is_same(stored: tuple[int, float, bytes], again: Chunk) -> bool:
    passes, value, stop = again.runs[_COMPARED][0].item()
    is_close = np.isclose(value, stored[1], 1e-12, 0, equal_nan=True)
    return not again.errors and (passes, stop) == (stored[0], stored[2]) and bool(is_close)
